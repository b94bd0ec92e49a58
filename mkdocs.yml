site_name: skordinal
site_description: Ordinal classification, active learning and online label ranking for scikit-learn
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
nav:
  - Start: index.md
  - Installing: install.md
  - Tutorials:
      - Grade a table: tutorials/table.md
      - Grade a data frame: tutorials/frame.md
      - Grade texts: tutorials/texts.md
      - Check a model's scores: tutorials/model-scores.md
      - Tag texts: tutorials/tags.md
      - Compare strategies: tutorials/comparison.md
  - Grading:
      - One item at a time: label.md
      - In a spreadsheet: grade.md
      - Saved models: grader.md
      - Error, shares and advice: estimates.md
      - The report: report.md
      - Texts and pictures: text.md
      - Hints and judges: hints.md
      - Jobs: jobs.md
      - Teams: team.md
      - Tables: tables.md
      - Features: features.md
  - Tagging:
      - The tagger: tagger.md
      - The rank command: rank.md
      - Tagging by hand: tag-jobs.md
      - MLRPA: multilabel.md
      - Data and metrics: multilabel-data.md
  - Research:
      - The learner: learner.md
      - Other kinds of answer: answers.md
      - GPOR: gpor.md
      - KELMOR: kelmor.md
      - AOCECM: aocecm.md
      - REDSVM: redsvm.md
      - Baselines: baselines.md
      - In modAL: modal.md
      - In scikit-activeml: skactiveml.md
      - Compare strategies: compare.md
      - Reproduce the papers: reproduce.md
      - Metrics: metrics.md
      - Data sets: datasets.md
  - Benchmarks:
      - Real tables: benchmarks/real-tables.md
      - Estimates and advice: benchmarks/estimates.md
      - Ordinal sets: benchmarks/ordinal.md
      - Annotators: benchmarks/answers.md
      - Texts, pictures and hints: benchmarks/text.md
      - Tags: benchmarks/tags.md
      - The papers: benchmarks/papers.md
      - Speed: benchmarks/speed.md
      - Files: benchmarks/files.md
      - Features: benchmarks/features.md
      - Jobs: benchmarks/jobs.md
  - Reference:
      - API: reference.md
      - The job file: job-format.md
      - Glossary: glossary.md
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
            # Job.configure documents its keywords one by one.
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_source: false
