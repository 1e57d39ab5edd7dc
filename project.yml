title: Clinical entity recognition
description: >
  Trains a model on a corpus, scores it, and annotates with it. Choose with variables, as in
  `spacy project run all . --vars.corpus yidu --vars.preset idcnn-bilstm-highway`.

vars:
  # sample, sample-es, or one of the public corpora in docs/evaluation.md
  corpus: sample
  # The folder that holds the corpus, with / on Windows too. If empty, the corpus is downloaded.
  data: ""
  # The name of a config in configs/
  preset: fast
  gpu_id: -1
  # How many of the papers' runs go at a time, on one core each
  workers: 2
  # The bundled model that `bundle` rebuilds: es, zh or en
  lang: es

# Weasel pastes variables into JSON unescaped, so a backslash breaks whatever names them. This list
# then breaks first, in a way that makes Weasel stop and print its key rather than a traceback.
Write --vars.data with forward slashes, also on Windows: '["${vars.data}", ${env}]'

workflows:
  all: [fetch, train, evaluate, annotate, show]
  papers: [highway-paper, attention-paper]

commands:
  - name: fetch
    help: Find or download the corpus, verify it, and split it
    script:
      - python -m spacy_clinical_ner fetch ${vars.corpus} -o output/${vars.corpus}/notes --data "${vars.data}"

  - name: train
    help: Train a model in the corpus's language
    script:
      - python -m spacy_clinical_ner.cli.workflow train ${vars.corpus} output/${vars.corpus}/notes configs/${vars.preset}.cfg output/${vars.corpus}/${vars.preset} --gpu-id ${vars.gpu_id}
    deps:
      - configs/${vars.preset}.cfg
      - output/${vars.corpus}/notes/train.jsonl
      - output/${vars.corpus}/notes/dev.jsonl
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
    help: Show the entities of one new note in the corpus's language
    script:
      - python -m spacy_clinical_ner.cli.workflow show ${vars.corpus} output/${vars.corpus}/${vars.preset}/model-best --gpu-id ${vars.gpu_id}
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

  - name: bundle
    help: Rebuild a bundled model. It reads `data` as the folder above those in bundling/README.md.
    script:
      - python -m bundling ${vars.lang} "${vars.data}" --gpu-id ${vars.gpu_id}
