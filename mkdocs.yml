site_name: skordinal
site_description: Ordinal classification, active learning and online label ranking for scikit-learn
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
extra_css: [theme/extra.css]
hooks: [docs/theme/hooks.py]
exclude_docs: theme/*.py
nav:
  - Start: index.md
  - Tutorials:
      - Grade a table: tutorials/table.md
      - Grade a data frame: tutorials/frame.md
      - Grade texts: tutorials/texts.md
      - Check a model's scores: tutorials/model-scores.md
      - Tag texts: tutorials/tags.md
      - Compare a strategy of your own: tutorials/comparison.md
  - Grade or tag:
      - label.md
      - estimates.md
      - goals.md
      - text.md
      - jobs.md
      - team.md
      - serving.md
      - tags.md
  - Program and compare:
      - learner.md
      - frameworks.md
      - compare.md
  - Reference:
      - tables.md
      - columns.md
      - methods.md
      - baselines.md
      - datasets.md
      - formats.md
      - reference.md
      - glossary.md
      - contributing.md
  - Benchmarks:
      - benchmarks/grades.md
      - benchmarks/estimates.md
      - benchmarks/goals.md
      - benchmarks/text.md
      - benchmarks/tags.md
      - benchmarks/papers.md
      - benchmarks/speed.md
      - benchmarks/scale.md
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
