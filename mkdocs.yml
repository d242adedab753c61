site_name: leaflight
site_description: Leaf and canopy traits from reflectance spectra, with an honest error and a map
# Zensical builds the site from this file: run `make docs`.
# With plain file names and `font: false`, the site opens from a folder and loads nothing from the network.
# Its search works only when it is served, since the plugin `offline` would fetch a script.
use_directory_urls: false
extra:
  generator: false

theme:
  font: false
  logo: images/leaf.svg
  favicon: images/leaf.svg
  palette:
    primary: custom
    accent: custom
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.tabs
    - search.highlight

extra_css:
  - style.css

markdown_extensions:
  - code_tables:CodeTables
  - command_help:CommandHelp
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options:
              # An estimator's signature is made when it is imported. tests/test_api.py checks its parameters.
              warn_unknown_params: false
            docstring_section_style: list
            extensions: [declared_options]
            filters: ["!^_"]
            heading_level: 3
            separate_signature: true
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Start:
      - Overview: index.md
      - install.md
      - Tutorials:
          - tutorials/leaves.md
          - tutorials/trial.md
          - tutorials/flight.md
      - glossary.md
  - How to:
      - Prepare:
          - how-to/app.md
          - how-to/suggest.md
          - how-to/join.md
          - how-to/lab-values.md
          - how-to/plots.md
      - Model:
          - how-to/fit.md
          - how-to/methods.md
          - how-to/predict.md
          - how-to/seasons.md
          - how-to/flights.md
          - how-to/estimate.md
      - Answer:
          - how-to/treatments.md
          - how-to/maps.md
          - how-to/zones.md
          - how-to/indices.md
          - how-to/writing-up.md
          - how-to/studies.md
  - Reference:
      - reference/commands.md
      - Inputs:
          - reference/formats.md
          - reference/images.md
          - reference/joining.md
      - Outputs:
          - reference/results.md
          - reference/maps.md
          - reference/project.md
          - model-file.md
      - Methods:
          - reference/indices.md
          - reference/learners.md
          - reference/networks.md
          - reference/simulator.md
          - reference/recipes.md
  - Background:
      - background/cleaning.md
      - background/default-method.md
      - background/flights.md
      - background/validation.md
      - background/trials.md
      - background/estimates.md
      - measurements.md
  - Python:
      - python/index.md
      - python/api.md
      - python/estimators.md
      - python/scikit-learn.md
      - architecture.md
