# A real container runtime, for the tests of jobs that run in one.
channels:
  - conda-forge
dependencies:
  - apptainer=1.4
