# A real container runtime, and glibc 2.17 with a shell for it, of which the tests make an old image.
name: chunkwatch-apptainer
channels:
  - conda-forge
dependencies:
  - apptainer=1.4
  - bash
  - sysroot_linux-64=2.17
