title: spacy_crf_ko
description: >-
  Train, evaluate and package Korean pipelines. `spacy project assets` downloads the corpora;
  `--vars.data FOLDER` uses a local folder of the same layout instead.

vars:
  data: assets
  encoder: klue/roberta-base
  gpu: -1
  bilstm: >-
    --components.crf_ner.model.@architectures spacy_crf_ko.BiLSTM.v1 --components.crf_ner.model.width 256
    --components.crf_ner.model.depth 1 --training.max_epochs 4 --training.optimizer.learn_rate.total_steps 2500
  klue: https://raw.githubusercontent.com/KLUE-benchmark/KLUE/3efd98708a40ff49251fddde35453f8fbb11f536/klue_benchmark
  share: 1  # of the text that `bundle` labels and makes; less gives a quick trial
  teacher: FacebookAI/xlm-roberta-base
  web_vectors: ko_core_news_lg
  github: https://raw.githubusercontent.com
  hate: https://raw.githubusercontent.com/kocohub/korean-hate-speech/f8d05dce2b22007bb149e5139c0060c68ad8f94b
  konec: https://raw.githubusercontent.com/korean-named-entity/konec/b6c98a457f9b13379a815bb153ae94dee2872cd4
  kowiki: https://huggingface.co/datasets/wikimedia/wikipedia/resolve/b04c8d1ceb2f5cd4588862100d08de323dccfbaa/20231101.ko
  ud: https://raw.githubusercontent.com/UniversalDependencies

directories: [assets, work]

assets:
  - dest: assets/klue-ner/train.tsv
    url: ${vars.klue}/klue-ner-v1.1/klue-ner-v1.1_train.tsv
  - dest: assets/klue-ner/dev.tsv
    url: ${vars.klue}/klue-ner-v1.1/klue-ner-v1.1_dev.tsv
    checksum: 72d339cc98c09a28dc70c6d7e2692229
  - dest: assets/klue-dp/train.tsv
    url: ${vars.klue}/klue-dp-v1.1/klue-dp-v1.1_train.tsv
  - dest: assets/klue-dp/dev.tsv
    url: ${vars.klue}/klue-dp-v1.1/klue-dp-v1.1_dev.tsv
    checksum: 55d7dd24df6cdcbb3d535e9bd1db0664
  - dest: assets/ud-korean-ksl/train.conllu
    url: ${vars.ud}/UD_Korean-KSL/0c7eee87dfaec694693ff1137f13ccead15bcaee/ko_ksl-ud-train.conllu
  - dest: assets/ud-korean-ksl/dev.conllu
    url: ${vars.ud}/UD_Korean-KSL/0c7eee87dfaec694693ff1137f13ccead15bcaee/ko_ksl-ud-dev.conllu
  - dest: assets/ud-korean-ksl/test.conllu
    url: ${vars.ud}/UD_Korean-KSL/0c7eee87dfaec694693ff1137f13ccead15bcaee/ko_ksl-ud-test.conllu
  - dest: assets/ud-korean-gsd/train.conllu
    url: ${vars.ud}/UD_Korean-GSD/925eec22693d37a922eb546c6a9500844d271d51/ko_gsd-ud-train.conllu
  - dest: assets/ud-korean-gsd/dev.conllu
    url: ${vars.ud}/UD_Korean-GSD/925eec22693d37a922eb546c6a9500844d271d51/ko_gsd-ud-dev.conllu
  - dest: assets/ud-korean-gsd/test.conllu
    url: ${vars.ud}/UD_Korean-GSD/925eec22693d37a922eb546c6a9500844d271d51/ko_gsd-ud-test.conllu
  - dest: assets/ud-korean-kaist/test.conllu
    url: ${vars.ud}/UD_Korean-Kaist/ef244243b578e7cd0fb4fe45cd80b63de2a60e00/ko_kaist-ud-test.conllu
  - dest: assets/ud-english-ewt/dev.conllu
    url: ${vars.ud}/UD_English-EWT/15d613d8447b3478787d4c278730a1e48a945efb/en_ewt-ud-dev.conllu
  - dest: assets/ud-english-ewt/test.conllu
    url: ${vars.ud}/UD_English-EWT/15d613d8447b3478787d4c278730a1e48a945efb/en_ewt-ud-test.conllu
  # Only `bundle` needs the rest, which `spacy project assets --extra` downloads: about 1 GB.
  - {extra: true, dest: assets/names/listed-companies.csv, url: "${vars.github}/dragonzoroyyj2/boot_jwt2/8ba3f8c32c9df735bd7b3dabeda02140b8705fc4/data/krx_list.csv"}
  - {extra: true, dest: assets/konec/tagset.tsv, url: "${vars.konec}/docs/NIKL_NE_2021_TAGSET_150.tsv"}
  - {extra: true, dest: assets/downloads/konec-train.tsv, url: "${vars.konec}/konec/konec-train.tsv"}
  - {extra: true, dest: assets/downloads/konec-dev.tsv, url: "${vars.konec}/konec/konec-dev.tsv"}
  - {extra: true, dest: assets/downloads/krdict.tar.gz, url: "https://github.com/spellcheck-ko/hunspell-dict-ko/archive/606164264399ca037325bd41750f9c108ed4c290.tar.gz"}
  - {extra: true, dest: assets/downloads/chat.csv, url: "${vars.github}/songys/Chatbot_data/4cf20d13fc46f5037fd1c531cd566e2dd9f72974/ChatbotData.csv"}
  - {extra: true, dest: assets/downloads/comments.txt, url: "${vars.hate}/unlabeled/unlabeled_comments_5.txt"}
  - {extra: true, dest: assets/downloads/headlines-train.txt, url: "${vars.hate}/news_title/train.news_title.txt"}
  - {extra: true, dest: assets/downloads/headlines-dev.txt, url: "${vars.hate}/news_title/dev.news_title.txt"}
  - {extra: true, dest: assets/downloads/headlines-test.txt, url: "${vars.hate}/news_title/test.news_title.txt"}
  - {extra: true, dest: assets/downloads/headlines-unlabeled.txt, url: "${vars.hate}/news_title/unlabeled_comments.news_title_5.txt"}
  - {extra: true, dest: assets/downloads/nsmc.txt, url: "${vars.github}/e9t/nsmc/master/ratings.txt"}
  - {extra: true, dest: assets/downloads/kowiki-0.parquet, url: "${vars.kowiki}/train-00000-of-00003.parquet"}
  - {extra: true, dest: assets/downloads/kowiki-1.parquet, url: "${vars.kowiki}/train-00001-of-00003.parquet"}
  - {extra: true, dest: assets/downloads/kowiki-2.parquet, url: "${vars.kowiki}/train-00002-of-00003.parquet"}

workflows:
  all: [prepare, train-ner, train-morph, assemble, evaluate, package]
  cnn: [prepare, train-cnn]
  bilstm: [prepare, train-bilstm]
  sum: [prepare, train-sum]
  transformer: [prepare, train-transformer, package-transformer]
  shared-transformer: [prepare, train-shared-transformer]
  best: [prepare, train-ner, train-transformer, combine-best]
  tagger: [train-tagger]
  bundle: [prepare, prepare-raw, train-ner, bundle-teach, bundle-lexicon, bundle-first-ner, bundle-ner, bundle-things, bundle-spacer, bundle-sentences, bundle-label, bundle-morph, bundle-assemble, bundle-kinds, bundle-judge]
  sample: [prepare-sample, train-ner, train-morph, assemble, evaluate, package]

commands:
  - name: prepare
    help: Turn KLUE's files into DocBin, with validation data cut from the training files.
    script:
      - python scripts/split.py "${vars.data}/klue-ner/train.tsv" 1000 work/ner-train.spacy work/ner-valid.spacy
      - python scripts/split.py "${vars.data}/klue-dp/train.tsv" 100 work/morph-train.spacy work/morph-valid.spacy
      - python -m spacy_crf_ko convert "${vars.data}/klue-ner/dev.tsv" work/ner-test.spacy
      - python -m spacy_crf_ko convert "${vars.data}/klue-dp/dev.tsv" work/morph-test.spacy
    deps:
      - ${vars.data}/klue-ner/train.tsv
      - ${vars.data}/klue-ner/dev.tsv
      - ${vars.data}/klue-dp/train.tsv
      - ${vars.data}/klue-dp/dev.tsv
    outputs: &prepared
      - work/ner-train.spacy
      - work/ner-valid.spacy
      - work/ner-test.spacy
      - work/morph-train.spacy
      - work/morph-valid.spacy
      - work/morph-test.spacy

  - name: prepare-sample
    help: The same from the small sample in corpus/, offline.
    script:
      - python scripts/split.py corpus/ner-train.tsv 20 work/ner-train.spacy work/ner-valid.spacy
      - python scripts/split.py corpus/morph-train.tsv 5 work/morph-train.spacy work/morph-valid.spacy
      - python -m spacy_crf_ko convert corpus/ner-dev.tsv work/ner-test.spacy
      - python -m spacy_crf_ko convert corpus/morph-dev.tsv work/morph-test.spacy
    deps: [corpus]
    outputs: *prepared

  - name: train-ner
    help: Train, prune and calibrate the entity model.
    script:
      - python -m spacy train spacy_crf_ko/configs/ner.cfg --paths.train work/ner-train.spacy --paths.dev work/ner-valid.spacy --output work/ner-training
      - python -m spacy_crf_ko finish work/ner-training/model-last work/ner-valid.spacy --text work/ner-train.spacy --output work/ner
    deps: [spacy_crf_ko/configs/ner.cfg, work/ner-train.spacy, work/ner-valid.spacy]
    outputs: [work/ner]

  - name: train-morph
    help: Train, prune and calibrate the morphology, on gold data alone.
    script:
      - python -m spacy train spacy_crf_ko/configs/morph.cfg --paths.train work/morph-train.spacy --paths.dev work/morph-valid.spacy --output work/morph-training
      - python -m spacy_crf_ko finish work/morph-training/model-last work/morph-valid.spacy --text work/morph-train.spacy --output work/morph
    deps: [spacy_crf_ko/configs/morph.cfg, work/morph-train.spacy, work/morph-valid.spacy]
    outputs: [work/morph]

  - name: assemble
    help: Put both in one pipeline.
    script:
      - python scripts/assemble.py work/ner work/morph --output work/pipeline
    deps: [work/ner, work/morph]
    outputs: [work/pipeline]

  - name: evaluate
    help: Score the pipeline on the test data.
    script:
      - python -m spacy evaluate work/pipeline work/ner-test.spacy --output work/ner-scores.json
      - python -m spacy evaluate work/pipeline work/morph-test.spacy --output work/morph-scores.json
    deps: [work/pipeline, work/ner-test.spacy, work/morph-test.spacy]
    outputs: [work/ner-scores.json, work/morph-scores.json]

  - name: package
    help: Build a wheel, ko_crf, that `spacy.load("ko_crf")` opens once it is installed.
    script:
      - python -m spacy package work/pipeline work --build wheel --force
    deps: [work/pipeline]
    outputs: [work/ko_crf-0.1.0/dist]

  - name: train-cnn
    help: Train and calibrate entities on the CNN emitter.
    script:
      - python -m spacy train spacy_crf_ko/configs/ner_cnn.cfg --paths.train work/ner-train.spacy --paths.dev work/ner-valid.spacy --gpu-id ${vars.gpu} --output work/cnn-training
      - python -m spacy_crf_ko finish work/cnn-training/model-last work/ner-valid.spacy --output work/cnn
    deps: [spacy_crf_ko/configs/ner_cnn.cfg, work/ner-train.spacy, work/ner-valid.spacy]
    outputs: [work/cnn]

  - name: train-bilstm
    help: The same on the BiLSTM emitter.
    script:
      - python -m spacy train spacy_crf_ko/configs/ner_cnn.cfg ${vars.bilstm} --paths.train work/ner-train.spacy --paths.dev work/ner-valid.spacy --gpu-id ${vars.gpu} --output work/bilstm-training
      - python -m spacy_crf_ko finish work/bilstm-training/model-last work/ner-valid.spacy --output work/bilstm
    deps: [spacy_crf_ko/configs/ner_cnn.cfg, work/ner-train.spacy, work/ner-valid.spacy]
    outputs: [work/bilstm]

  - name: train-sum
    help: The same on hashed features and a CNN, trained together.
    script:
      - python -m spacy train spacy_crf_ko/configs/ner_sum.cfg --paths.train work/ner-train.spacy --paths.dev work/ner-valid.spacy --gpu-id ${vars.gpu} --output work/sum-training
      - python -m spacy_crf_ko finish work/sum-training/model-last work/ner-valid.spacy --text work/ner-train.spacy --output work/sum
    deps: [spacy_crf_ko/configs/ner_sum.cfg, work/ner-train.spacy, work/ner-valid.spacy]
    outputs: [work/sum]

  - name: train-transformer
    help: The same on a fine-tuned transformer.
    script:
      - python -m spacy train spacy_crf_ko/configs/ner_transformer.cfg --paths.train work/ner-train.spacy --paths.dev work/ner-valid.spacy --paths.encoder "${vars.encoder}" --gpu-id ${vars.gpu} --output work/transformer-training
      - python -m spacy_crf_ko finish work/transformer-training/model-last work/ner-valid.spacy --output work/transformer
    deps: [spacy_crf_ko/configs/ner_transformer.cfg, work/ner-train.spacy, work/ner-valid.spacy]
    outputs: [work/transformer]

  - name: train-shared-transformer
    help: The same with the transformer as a component that others can listen to.
    script:
      - python -m spacy train spacy_crf_ko/configs/ner_shared_transformer.cfg --paths.train work/ner-train.spacy --paths.dev work/ner-valid.spacy --paths.encoder "${vars.encoder}" --gpu-id ${vars.gpu} --output work/shared-transformer-training
      - python -m spacy_crf_ko finish work/shared-transformer-training/model-last work/ner-valid.spacy --output work/shared-transformer
    deps: [spacy_crf_ko/configs/ner_shared_transformer.cfg, work/ner-train.spacy, work/ner-valid.spacy]
    outputs: [work/shared-transformer]

  - name: package-transformer
    help: Build a wheel, ko_crf_trf, of the transformer pipeline.
    script:
      - python -m spacy package work/transformer work --name crf_trf --version 0.1.0 --build wheel --force
    deps: [work/transformer]
    outputs: [work/ko_crf_trf-0.1.0/dist]

  - name: combine-best
    help: Sum the transformer and the hashed features, trained apart.
    script:
      - python -m spacy_crf_ko combine work/transformer work/ner --weight 0.5 --weight 0.5 --output work/best-sum
      - python -m spacy_crf_ko finish work/best-sum work/ner-valid.spacy --text work/ner-train.spacy --output work/best
    deps: [work/transformer, work/ner]
    outputs: [work/best]

  - name: train-tagger
    help: Train crf_tagger on spaCy's tok2vec, on UD English EWT.
    script:
      - python scripts/split.py "${vars.data}/ud-english-ewt/dev.conllu" 200 work/tagger-train.spacy work/tagger-valid.spacy
      - python -m spacy train spacy_crf_ko/configs/tagger_tok2vec.cfg --paths.train work/tagger-train.spacy --paths.dev work/tagger-valid.spacy --output work/tagger
    deps: [spacy_crf_ko/configs/tagger_tok2vec.cfg, "${vars.data}/ud-english-ewt/dev.conllu"]
    outputs: [work/tagger]

  - name: prepare-raw
    help: Turn the extra assets into the raw text, the dictionary and the lists that `bundle` reads.
    script:
      - python scripts/prepare_data.py "${vars.data}"

  - name: bundle-label
    help: Have Kiwi label raw text of every genre that resembles no test sentence.
    script:
      - python scripts/label_with_kiwi.py --data "${vars.data}" --share ${vars.share} --output work/by-kiwi
    deps: ["${vars.data}/krdict/train.tsv.gz", "${vars.data}/raw/kowiki.txt.gz", "${vars.data}/raw/nsmc.txt.gz"]
    outputs: [work/by-kiwi]

  - name: bundle-morph
    help: Correct those labels by the dictionary and the entity model, list their words, and train on them and on gold.
    script:
      - python scripts/train_morphology.py --data "${vars.data}" --labels work/by-kiwi --entities work/bundled-ner --output work/bundled-morph
    deps: [work/by-kiwi, work/bundled-ner, scripts/morph_bundled.cfg, corpus/recent-words.txt]
    outputs: [work/bundled-morph]

  - name: bundle-lexicon
    help: Cluster word vectors, class Wikipedia's titles, and add the kinds of names and the web vectors.
    script:
      - python scripts/train_vectors.py --data "${vars.data}" --output work/vectors.txt
      - python scripts/build_lexicon.py --data "${vars.data}" --vectors work/vectors.txt --train work/ner-train.spacy --output work/first-lexicon.bin
      - python scripts/grow_lexicon.py work/first-lexicon.bin --data "${vars.data}" --vectors "${vars.web_vectors}" --train work/ner-train.spacy --output work/lexicon.bin
    deps: ["${vars.data}/raw/kowiki.txt.gz", "${vars.data}/raw/kowiki-leads.tsv.gz", corpus/well-known-names.txt, work/ner-train.spacy]
    outputs: [work/first-lexicon.bin, work/lexicon.bin]

  - name: bundle-teach
    help: Sum a transformer with the hashed features, and have it label raw sentences that puzzle those.
    script:
      - python -m spacy train spacy_crf_ko/configs/ner_transformer.cfg --paths.train work/ner-train.spacy --paths.dev work/ner-valid.spacy --paths.encoder "${vars.teacher}" --gpu-id ${vars.gpu} --output work/teacher-training
      - python -m spacy_crf_ko combine work/teacher-training/model-last work/ner --output work/teacher
      - python scripts/teacher_text.py --data "${vars.data}" --student work/ner --characters 2500000 --output work/teacher-text.txt
      - python -m spacy_crf_ko analyze --model work/teacher --input work/teacher-text.txt --output work/taught.jsonl
    deps: [work/ner, "${vars.data}/raw/kowiki.txt.gz", "${vars.data}/raw/nsmc.txt.gz"]
    outputs: [work/taught.jsonl]

  - name: bundle-first-ner
    help: Train a fast entity model on KLUE-NER, those sentences and chat.
    script:
      - python scripts/fill_chat_templates.py work/chat-train.jsonl
      - python scripts/train_recipe.py scripts/first_entities.cfg --output work/first-ner
    deps: [scripts/first_entities.cfg, work/first-lexicon.bin, work/taught.jsonl, corpus/chat-templates.txt, corpus/chat-words.txt]
    outputs: [work/first-ner]

  - name: bundle-ner
    help: Train the entity model's two parts on marked and swapped names, with that model's belief in the rest.
    script:
      - python scripts/entity_corpora.py --data "${vars.data}" --train work/ner-train.spacy --share ${vars.share} --output work/entities
      - python scripts/write_lessons.py work/ner-train.spacy work/entities --teacher work/first-ner --output work/lessons
      - python scripts/train_recipe.py scripts/bundled_entities.cfg --output work/linear-ner
      - python scripts/train_recipe.py scripts/bundled_network.cfg --output work/network-ner
      - python scripts/add_network.py work/linear-ner work/network-ner --weight 0.6 --lead 1 --dev work/ner-valid.spacy --output work/bundled-ner
    deps: [scripts/bundled_entities.cfg, scripts/bundled_network.cfg, work/lexicon.bin, work/first-ner, corpus/genres-train.txt, corpus/public-names.txt, spacy_crf_ko/training/genres-text.txt, spacy_crf_ko/training/marked-text.txt, spacy_crf_ko/training/ordinary-text.txt]
    outputs: [work/bundled-ner]

  - name: bundle-things
    help: Train crf_things on konec, with the entity model's lexicon.
    script:
      - python scripts/train_things.py --data "${vars.data}" --lexicon work/lexicon.bin --output work/bundled-things
    deps: [scripts/bundled_things.cfg, work/lexicon.bin, corpus/konec-forms.txt, corpus/recent-things.txt]
    outputs: [work/bundled-things]

  - name: bundle-spacer
    help: Train the spacer on well-spaced text of every kind, and tune it on news and everyday prose.
    script:
      - python scripts/spacing_text.py --data "${vars.data}" --output work/spacing
      - python scripts/train_recipe.py spacy_crf_ko/configs/spacer.cfg --output work/bundled-spacer
    deps: [spacy_crf_ko/configs/spacer.cfg, "${vars.data}/raw/kowiki.txt.gz", "${vars.data}/raw/nsmc.txt.gz", "${vars.data}/krdict/train.tsv.gz"]
    outputs: [work/bundled-spacer]

  - name: bundle-sentences
    help: Train the CRFs for wrapped lines and sentence boundaries, and put them in the package.
    script:
      - python scripts/known_sentences.py --data "${vars.data}" --output work/passages.jsonl
      - python scripts/train_sentences.py gaps work/passages.jsonl --output spacy_crf_ko/sentences/weights/gaps
      - python scripts/train_sentences.py lines work/passages.jsonl --output spacy_crf_ko/sentences/weights/lines
    deps: [scripts/layout_gaps.cfg, scripts/layout_lines.cfg, "${vars.data}/raw/kowiki.txt.gz", "${vars.data}/raw/nsmc.txt.gz", "${vars.data}/krdict/train.tsv.gz"]
    outputs: [spacy_crf_ko/sentences/weights]

  - name: bundle-assemble
    help: Put the rules and the models in the package.
    script:
      - python scripts/assemble.py crf_identifiers work/bundled-ner work/bundled-things work/bundled-morph work/bundled-spacer --output spacy_crf_ko/model
    deps: [work/bundled-ner, work/bundled-things, work/bundled-morph, work/bundled-spacer]
    outputs: [spacy_crf_ko/model]

  - name: bundle-kinds
    help: Train the model of entities' kinds, which reads the lexicon that is now in the package.
    script:
      - python scripts/train_kinds.py --data "${vars.data}"
    deps: [spacy_crf_ko/model/crf_ner, corpus/konec-forms.txt, corpus/recent-things.txt]
    outputs: [spacy_crf_ko/model/kinds]

  - name: bundle-judge
    help: Fit the models with which `redact` tells names from ordinary words.
    script:
      - >-
        python scripts/sample_raw.py "${vars.data}/raw/kowiki.txt.gz" "${vars.data}/raw/nsmc.txt.gz"
        "${vars.data}/raw/comments.txt.gz" "${vars.data}/raw/chat.txt.gz"
        --unlike "${vars.data}/klue-ner/dev.tsv" "${vars.data}/klue-dp/dev.tsv" --characters 7000000 --output work/judge-raw.txt
      - python scripts/fill_chat_templates.py work/judge-chat.jsonl --sentences 30000
      - python scripts/train_name_judge.py --data "${vars.data}" --raw work/judge-raw.txt --chat work/judge-chat.jsonl
      - >-
        python scripts/train_name_judge.py --data "${vars.data}" --raw work/judge-raw.txt --chat work/judge-chat.jsonl
        --without work/ner-valid.spacy --output work/held-out-judge.npz
      - >-
        python scripts/fit_name_evidence.py --data "${vars.data}" --raw work/judge-raw.txt
        --valid work/ner-valid.spacy --judge work/held-out-judge.npz
    deps: [corpus/privacy-dev.txt, corpus/privacy-templates.txt, corpus/privacy-words.txt, corpus/chat-templates.txt, corpus/chat-words.txt]
    outputs: [spacy_crf_ko/privacy/name_judge.npz, spacy_crf_ko/privacy/name_evidence.npz]
