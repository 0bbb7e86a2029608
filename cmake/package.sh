# Sourced by ./check package: each way in which users get Voxloom, tried outside the checkout.
# shellcheck shell=bash disable=SC2154

outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT

# rattler-build installs each package into a fresh environment, and runs the recipe's tests there.
check_conda() {
  rattler-build build --recipe resources/conda --channel conda-forge --output-dir "$build-conda" --log-style plain
}

check_clone() {
  git clone --quiet "file://$root" "$outside/clone"
  (cd "$outside/clone" && env -u VOXLOOM_BUILD_DIR ./voxloom demo)
}

check_fetch() {
  cp -r tests/consumer "$outside"
  cmake -S "$outside/consumer/fetched" -B "$outside/fetched" -G Ninja -DVOXLOOM_URL="file://$root" -DVOXLOOM_CUDA=OFF \
    -DCMAKE_BUILD_TYPE=Release --log-level=WARNING
  cmake --build "$outside/fetched" --parallel "$(nproc)"
  (cd "$outside" && "$root/voxloom" diffusion.phantom --size 12,12,6 --mask mask.nii && fetched/image mask.nii out.nii)
  "$root/voxloom" info "$outside/out.nii"
}
