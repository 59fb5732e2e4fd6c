"""How many listed names the user dictionary finds in 1,000 sentences, beside spaCy's entity_ruler."""

import peers

from spacy_crf_ko.bundled import open_pipeline
from spacy_crf_ko.formats import read_records


def main() -> None:
    options = peers.options(__doc__)
    options.add_argument("--corpus", default="klue-ner/train.tsv")
    args = options.parse_args()
    records = read_records(args.data / args.corpus)[:1000]
    gold = [{e[:2] for e in record.entities or () if e.label in ("PS", "LC", "OG")} for record in records]
    names = {
        record.text[start:end] for record, spans in zip(records, gold, strict=True) for start, end in spans
    }
    patterns = [{"label": "LISTED", "pattern": name} for name in sorted(names)]
    taught, ruled = open_pipeline(args.model), open_pipeline(args.model)
    taught.get_pipe("crf_morph").add_words(patterns)
    ruled.add_pipe("entity_ruler", before="crf_ner").add_patterns(patterns)
    for name, nlp in (("add_words", taught), ("entity_ruler", ruled)):
        docs = nlp.pipe(record.text for record in records)
        found = [{(e.start_char, e.end_char) for e in doc.ents if e.label_ == "LISTED"} for doc in docs]
        right, total = sum(map(len, map(set.intersection, gold, found))), sum(map(len, gold))
        others = sum(map(len, found)) - right
        print(f"{name}: {right / total:.1%} of {total} mentions, and {others} other places")


if __name__ == "__main__":
    main()
