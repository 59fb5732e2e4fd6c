"""Tables of any size, read and written a batch of rows at a time: text, JSONL, CSV, Parquet and xlsx."""
