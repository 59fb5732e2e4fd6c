"""Analysis of files of any size: streaming, on several cores and on Ray."""
