# The manual as a site: `zensical build`, or `zensical serve`.
site_name: stanmodels
site_dir: build/site
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 2
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Start:
      - index.md
      - paper.md
      - terms.md
      - coming-from.md
      - course.md
  - Data:
      - data.md
      - formulas.md
      - weights.md
  - Regression:
      - models.md
      - priors.md
      - effects.md
      - choices.md
      - outcomes.md
  - Other models:
      - ideal-points.md
      - blocs.md
      - text.md
      - own-programs.md
  - Results:
      - quantities.md
      - poststratification.md
      - checks.md
      - evidence.md
      - figures.md
      - publishing.md
      - notebooks.md
      - saved-fits.md
  - Computing:
      - engines.md
      - speed.md
      - calibration.md
      - command-line.md
      - architecture.md
  - Reference:
      - api.md
      - reference/fitting.md
      - reference/fits.md
      - reference/results.md
      - reference/measurement.md
      - reference/priors.md
      - reference/teaching.md
