site_name: coterie
site_description: Finds the groups in a table without being told how many there are.
theme:
  name: readthedocs
  highlightjs: false
use_directory_urls: false
exclude_docs: "*.py"

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            # Docstrings leave out parameters that need no words, and describe several on a line.
            docstring_options: { warnings: false }
            extensions: [docs/example_headings.py]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_bases: false
            show_source: false
            merge_init_into_class: true
            separate_signature: true
            filters: ["!^_"]

nav:
  - index.md
  - Getting started: [analysts.md, scikit-learn.md, choosing.md]
  - Files: [command-line.md, tables.md, surveys-and-logs.md, text.md, decisions.md, report.md, explore.md, questions.md, saved-models.md, large-files.md, dask.md]
  - Methods: [auto.md, pilot.md, peaks.md, affinity.md, fuzzy.md, scores.md]
  - Reference: [api.md, limits.md, glossary.md]
  - Evidence: [benchmarks.md, papers.md]
  - Development: [architecture.md, contributing.md]
