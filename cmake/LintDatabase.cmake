# Writes BUILD/lint/compile_commands.json: the build's own, with nvcc's commands put in terms that clang-tidy reads.
file(READ ${BUILD}/compile_commands.json database)
string(REGEX REPLACE
  " (-forward-unknown-to-host-compiler|-ccbin=[^ ]*|--fmad=false|--expt-relaxed-constexpr|-Werror[ =]all-warnings|-Xcompiler=[^ ]*|-arch=native)"
  "" database "${database}")
string(REGEX REPLACE " \\\\\"--generate-code=[^ ]*" "" database "${database}")
file(GLOB cuda ${TOOLCHAIN}/targets/*-linux)
string(REPLACE " -x cu "
  " -x cuda --cuda-host-only --cuda-path=${TOOLCHAIN} -isystem ${cuda}/include -isystem ${cuda}/include/cccl -Wno-unknown-cuda-version "
  database "${database}")
string(REPLACE "/bin/nvcc " "/bin/x86_64-conda-linux-gnu-g++ " database "${database}")
file(WRITE ${BUILD}/lint/compile_commands.json "${database}")
