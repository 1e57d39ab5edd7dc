title: Clinical entity recognition
description: >
  Trains a model on a corpus, scores it, and annotates with it. Choose with variables, as in
  `spacy project run all . --vars.corpus yidu --vars.preset idcnn-bilstm-highway`.

vars:
  # sample, sample-es, yidu, resume, cantemist or cmedqaner
  corpus: sample
  # The folder that holds the corpus. If empty, it is downloaded to assets/downloads.
  data: ""
  # The name of a config in configs/
  preset: fast
  gpu_id: -1
  # How many of the papers' runs go at a time, on one core each
  workers: 2

workflows:
  all: [fetch, convert, train, evaluate, annotate, show]
  papers: [highway-paper, attention-paper]

# Variables cannot depend on one another, so the steps that need the corpus's language go through
# `spacy_clinical_ner.cli.fetch CORPUS`. It is `clinical-ner` with {lang} and {example} filled in.
commands:
  - name: fetch
    help: Find or download the corpus, verify it, and split it
    script:
      - python -m spacy_clinical_ner fetch ${vars.corpus} -o output/${vars.corpus}/notes --data "${vars.data}"
    # The corpus's folder is optional, so it cannot be a dependency.
    no_skip: true
    outputs:
      - output/${vars.corpus}/notes

  - name: convert
    help: Convert the training and dev notes to spaCy's format
    script:
      - python -m spacy_clinical_ner.cli.fetch ${vars.corpus} convert output/${vars.corpus}/notes/train.jsonl -o output/${vars.corpus}/train.spacy --lang {lang}
      - python -m spacy_clinical_ner.cli.fetch ${vars.corpus} convert output/${vars.corpus}/notes/dev.jsonl -o output/${vars.corpus}/dev.spacy --lang {lang}
    deps:
      - output/${vars.corpus}/notes
    outputs:
      - output/${vars.corpus}/train.spacy
      - output/${vars.corpus}/dev.spacy

  - name: train
    help: Train a model
    script:
      - python -m spacy_clinical_ner.cli.fetch ${vars.corpus} train output/${vars.corpus}/train.spacy --dev output/${vars.corpus}/dev.spacy --lang {lang} -o output/${vars.corpus}/${vars.preset} --preset ${vars.preset} --gpu-id ${vars.gpu_id} --overwrite
    deps:
      - configs/${vars.preset}.cfg
      - output/${vars.corpus}/train.spacy
      - output/${vars.corpus}/dev.spacy
    outputs:
      - output/${vars.corpus}/${vars.preset}/model-best

  - name: evaluate
    help: Score the model on the test notes, and write the error report
    script:
      - python -m spacy_clinical_ner evaluate output/${vars.corpus}/${vars.preset}/model-best output/${vars.corpus}/notes/test.jsonl --json output/${vars.corpus}/${vars.preset}/scores.json --report output/${vars.corpus}/${vars.preset}/report.html --gpu-id ${vars.gpu_id}
    deps:
      - output/${vars.corpus}/${vars.preset}/model-best
      - output/${vars.corpus}/notes/test.jsonl
    outputs:
      - output/${vars.corpus}/${vars.preset}/scores.json
      - output/${vars.corpus}/${vars.preset}/report.html

  - name: annotate
    help: Annotate the test notes
    script:
      - python -m spacy_clinical_ner annotate output/${vars.corpus}/${vars.preset}/model-best output/${vars.corpus}/notes/test.jsonl -o output/${vars.corpus}/${vars.preset}/predictions.jsonl --workers 1 --gpu-id ${vars.gpu_id} --overwrite
    deps:
      - output/${vars.corpus}/${vars.preset}/model-best
      - output/${vars.corpus}/notes/test.jsonl
    outputs:
      - output/${vars.corpus}/${vars.preset}/predictions.jsonl

  - name: show
    help: Show the entities of one new note
    script:
      - python -m spacy_clinical_ner.cli.fetch ${vars.corpus} annotate output/${vars.corpus}/${vars.preset}/model-best --text {example} --gpu-id ${vars.gpu_id}
    deps:
      - output/${vars.corpus}/${vars.preset}/model-best

  # These two need the extra [dev], and read `data` as the folder above the corpora's folders.
  - name: highway-paper
    help: The first paper's table and charts, on Resume and Yidu-S4K. Finished runs are skipped.
    script:
      - python -m benchmarks.papers idcnn-bilstm-highway --data "${vars.data}" --workers ${vars.workers}

  - name: attention-paper
    help: The second paper's table and chart, on CANTEMIST. Finished runs are skipped.
    script:
      - python -m benchmarks.papers parallel-attention --data "${vars.data}" --workers ${vars.workers}

  - name: bundle-es
    help: Rebuild the bundled Spanish model. It reads `data` as CANTEMIST's folder.
    script:
      - python -m spacy_clinical_ner fetch cantemist -o output/bundle/es --data "${vars.data}"
      - python -m spacy_clinical_ner train output/bundle/es/train.jsonl --dev output/bundle/es/dev.jsonl --lang es -o output/bundle/es --overwrite
      - python -m spacy_clinical_ner evaluate output/bundle/es output/bundle/es/test.jsonl
      - python -c "import shutil; shutil.copytree('output/bundle/es/model-best/clinical_ner', 'spacy_clinical_ner/bundled/es', dirs_exist_ok=True)"

  - name: bundle-zh
    help: Rebuild the bundled Chinese model. It reads `data` as cMedQANER's folder.
    script:
      - python -m spacy_clinical_ner fetch cmedqaner -o output/bundle/zh --data "${vars.data}"
      - python -m spacy_clinical_ner train output/bundle/zh/train.jsonl --dev output/bundle/zh/dev.jsonl --lang zh -o output/bundle/zh --overwrite
      - python -m spacy_clinical_ner evaluate output/bundle/zh output/bundle/zh/test.jsonl
      - python -c "import shutil; shutil.copytree('output/bundle/zh/model-best/clinical_ner', 'spacy_clinical_ner/bundled/zh', dirs_exist_ok=True)"
