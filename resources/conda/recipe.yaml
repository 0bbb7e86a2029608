# `./check package conda` builds this with rattler-build. The code is compiled once, and cut into four packages.
context:
  version: "0.1.0"

recipe:
  name: voxloom
  version: ${{ version }}

source:
  path: ../..

outputs:
  - staging:
      name: everything
    requirements:
      build: [gxx_linux-64 15.*, cuda-version 13.0.*, cuda-nvcc, cmake, ninja]
      host:
        - cuda-version 13.0.*
        - cuda-cudart-dev
        - cuda-cccl
        - libitk-devel 5.4.*
        - qt6-main
        - vtk-base 9.7.*
        - vtk-io-ffmpeg
        - ffmpeg * lgpl*
        - cfitsio
        - wcslib >=8
        - tbb-devel
        - xsimd 14.*
        - eigen
        - isa-l
        - zlib
        - cli11
        - nlohmann_json
        - indicators
        - gtest
        - python 3.12.*
        - nanobind >=2.10
        - numpy >=2.1
    build:
      script:
        env:
          ARCHITECTURES: ${{ env.get("CUDAARCHS", default="all-major") }}
        content:
          - unset CFLAGS CXXFLAGS  # they would tune for a 2004 processor
          - >
            cmake -B build -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX=$PREFIX
            -DCMAKE_PREFIX_PATH=$PREFIX -DPython_EXECUTABLE=$PREFIX/bin/python -DCMAKE_CUDA_ARCHITECTURES="$ARCHITECTURES"
            -DVOXLOOM_TEST_DATA=/nonexistent
          - cmake --build build --target voxloom_installed --parallel $CPU_COUNT
          - cmake --install build

  - package:
      name: voxloom
    inherit: { from: everything, run_exports: false }
    build:
      files:
        include: [bin/voxloom, lib/libvoxloom*, lib/voxloom/**, share/voxloom/**]
        exclude: [lib/libvoxloom_gui.so, lib/voxloom/plugins/diffusion/vtk.so]
    requirements:
      build: [gxx_linux-64 15.*]
      host:
        [cuda-version 13.0.*, cuda-cudart-dev, libitk-devel 5.4.*, ffmpeg * lgpl*, cfitsio, wcslib >=8, libtiff,
         tbb-devel, isa-l, zlib]
      run: [ffmpeg * lgpl*]
    tests:
      - script: [voxloom demo, test ! -e $PREFIX/lib/libQt6Core.so.6]
    about:
      summary: Image and volume processing on the CPU and on NVIDIA GPUs

  - package:
      name: voxloom-gui
    inherit: { from: everything, run_exports: false }
    build:
      files: [lib/libvoxloom_gui.so, lib/voxloom/plugins/diffusion/vtk.so, share/applications/**, share/icons/**]
    requirements:
      host: [qt6-main, vtk-base 9.7.*]
      run: ['${{ pin_subpackage("voxloom", exact=true) }}']
    tests:
      - script: [voxloom demo, voxloom render voxloom-demo/saliency/saliency.json figure.png]
    about:
      summary: Voxloom's desktop application

  - package:
      name: voxloom-python
    inherit: { from: everything, run_exports: false }
    build:
      files: [lib/python*/site-packages/voxloom/**]
    requirements:
      host: [python 3.12.*]
      run: ['${{ pin_subpackage("voxloom", exact=true) }}', python, numpy >=2.1]
    tests:
      - script: ['python -c "import voxloom; assert voxloom.image.median([[1, 9, 1]])[0, 1] == 1"']
    about:
      summary: Voxloom's filters in Python

  - package:
      name: voxloom-devel
    inherit: { from: everything, run_exports: false }
    build:
      files: [bin/voxloom_*, include/voxloom/**, lib/cmake/Voxloom/**]
    requirements:
      host: [gtest]
      run:
        - ${{ pin_subpackage("voxloom", exact=true) }}
        - libitk-devel 5.4.*
        - xsimd 14.*
        - gtest
    tests:
      - requirements:
          run: [gxx_linux-64 15.*, cuda-version 13.0.*, cuda-nvcc, cmake, make]
        script:
          - export XDG_DATA_HOME=$PWD/data
          - voxloom new-plugin mine
          - (cd mine && cmake --workflow --preset default)
          - voxloom help mine.scale
    about:
      summary: Headers and tools for C++ programs and plugins that use Voxloom
