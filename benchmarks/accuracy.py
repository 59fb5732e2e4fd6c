"""Entities on KLUE-NER's test split, beside ko_core_news_lg."""

import peers
import spacy
from spacy.training import Example

from spacy_crf_ko.bundled import open_pipeline
from spacy_crf_ko.formats import read_records
from spacy_crf_ko.pipeline.entity_scores import score_entities
from spacy_crf_ko.training.calibration import calibration_error
from spacy_crf_ko.training.examples import record_doc


def main() -> None:
    args = peers.options(__doc__).parse_args()
    nlp = open_pipeline(args.model)

    records = read_records(args.data / "klue-ner/dev.tsv")
    gold = [record_doc(nlp.vocab, record) for record in records]
    for name, pipeline in (("ours", nlp), ("ko_core_news_lg", spacy.load(args.spacy_peer, enable=["ner"]))):
        docs = list(pipeline.pipe(record.text for record in records))
        scores = score_entities(map(Example, docs, gold))
        by_type = " ".join(
            f"{label} {100 * score['f']:.1f}" for label, score in scores["ents_per_type"].items()
        )
        macro, micro = 100 * scores["ents_macro_f"], 100 * scores["ents_f"]
        print(f"KLUE-NER dev, {name}: macro {macro:.2f}, micro {micro:.2f}; {by_type}")
        if name == "ours":
            judged = [
                (e._.confidence, (e.start_char, e.end_char, e.label_) in (record.entities or ()))
                for doc, record in zip(docs, records, strict=True)
                for e in doc.ents
            ]
            print(f"  calibration error {calibration_error(*zip(*judged, strict=True)):.3f}")


if __name__ == "__main__":
    main()
