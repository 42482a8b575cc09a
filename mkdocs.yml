site_name: lowdeg-bench
site_description: Benchmarks of maximum-independent-set algorithms on random graphs
use_directory_urls: false # so that the built site can also be opened from the disk

theme:
  name: material
  font: false # the theme would load its fonts from another host
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }
extra_css: [manual.css]

# This writes the pages on the commands and on the Python API.
hooks: [scripts/manual.py]
watch: [lowdeg_bench, plugins/lowdeg_plugins]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: { pygments_lang_class: true }
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., plugins]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: { warn_unknown_params: false, warn_missing_types: false }
            filters: ["!^_"]
            members_order: source
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false

nav:
  - Start:
      - Overview: index.md
      - concepts.md
  - Tutorials:
      - tutorials/theorem.md
      - tutorials/benchmark.md
      - tutorials/polynomial.md
  - How-to guides:
      - Run and report:
          - how-to/notebooks.md
          - how-to/tables.md
          - how-to/graph-files.md
          - how-to/tuning.md
          - how-to/growing-n.md
          - how-to/small-delta.md
          - how-to/regressions.md
          - how-to/failures.md
          - how-to/verify.md
          - how-to/clusters.md
      - Write plugins:
          - how-to/plugins.md
          - how-to/outside-solvers.md
          - how-to/local-rules.md
          - how-to/extending.md
          - how-to/problems.md
  - Reference:
      - The harness:
          - reference/commands.md
          - reference/suites.md
          - reference/running.md
          - reference/reuse.md
          - reference/reports.md
          - reference/instances.md
          - reference/fields.md
          - reference/interfaces.md
      - Built-in components:
          - reference/problems.md
          - reference/models.md
          - reference/files.md
          - reference/algorithms.md
          - reference/polynomials.md
          - reference/solvers.md
          - reference/metrics.md
          - reference/stability.md
  - Python API:
      - The package:
          - api/lowdeg_bench.md
          - api/testing.md
          - api/statistics.md
          - api/kernels.md
          - api/proof.md
          - api/cauchy.md
      - Built-in plugins:
          - api/problems.md
          - api/models.md
          - api/formats.md
          - api/algorithms.md
          - api/metrics.md
  - Background:
      - reference/paper.md
      - findings.md
      - benchmarks.md
      - survey.md
      - architecture.md
