site_name: skordinal
site_description: Ordinal classification, active learning and online label ranking for scikit-learn
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
nav:
  - Start: index.md
  - Grade a table:
      - One item at a time: label.md
      - In a spreadsheet: grade.md
      - Tables and features: tables.md
      - The job file: job-format.md
  - Ordinal learning:
      - The learner: learner.md
      - Other kinds of answer: answers.md
      - GPOR: gpor.md
      - KELMOR: kelmor.md
      - AOCECM: aocecm.md
      - REDSVM: redsvm.md
      - Baselines: baselines.md
      - In modAL: modal.md
      - In scikit-activeml: skactiveml.md
      - Metrics: metrics.md
      - Data sets: datasets.md
  - Ranking tags:
      - MLRPA: multilabel.md
      - The rank command: rank.md
      - Tagging in Python: tagger.md
      - Tagging by hand: tag-jobs.md
      - Tutorial: tutorials/tags.md
      - Data and metrics: multilabel-data.md
      - Results: benchmarks/tags.md
  - Research:
      - Compare strategies: compare.md
      - The papers reproduced: reproduce.md
  - Project:
      - Installing: install.md
      - API reference: reference.md
      - Contributing: contributing.md
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions:
  - tables
  - pymdownx.superfences
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_source: false
