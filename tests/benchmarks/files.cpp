#include "framework/io/files.h"

#include <itkImageFileReader.h>
#include <itkImageFileWriter.h>
#include <itkNiftiImageIO.h>
#include <unistd.h>

#include "framework/filter/execute.h"
#include "framework/host.h"
#include "kernels/core/cpu_executor.h"
#include "tests/benchmarks/compare.h"

namespace voxloom {
namespace {

namespace fs = std::filesystem;
using Series = itk::Image<float, 4>;

/// Both read the file that ITK wrote.
void compareNifti(const std::string& name, const Data& scan) {
  const fs::path path = fs::temp_directory_path() / std::format("voxloom-bench-{}.nii.gz", getpid());
  const Warn silent = [](const std::string&) {};
  const double ourWriting = millisecondsOf([&] { writeData(defaultRegistry(), scan, path, true, silent); });
  Series::Pointer image;
  const auto readByItk = [&] {
    const auto reader = itk::ImageFileReader<Series>::New();
    reader->SetImageIO(itk::NiftiImageIO::New());
    reader->SetFileName(path.string());
    reader->Update();
    image = reader->GetOutput();
  };
  readByItk();
  report(("Write .nii.gz, " + name).c_str(), ourWriting, millisecondsOf([&] {
           const auto writer = itk::ImageFileWriter<Series>::New();
           writer->SetImageIO(itk::NiftiImageIO::New());
           writer->SetFileName(path.string());
           writer->SetInput(image);
           writer->Update();
         }));
  report(("Read .nii.gz, " + name).c_str(),
         millisecondsOf([&] { readData(defaultRegistry(), path, Image::typeName, silent); }),
         millisecondsOf(readByItk));
  fs::remove(path);
}

}  // namespace

void compareFiles() {
  CpuExecutor cpu;
  Observer silent;
  const Context context{.executor = cpu, .observer = silent};
  const Ports scan = execute(defaultRegistry().filter("diffusion.phantom"), {},
                             {{"size", "97,113,51"}, {"layout", "brain"}}, {"dwi", "mask"}, context);
  compareNifti("noise all over", *scan.at("dwi"));
  compareNifti("a brain in zeros",
               *execute(defaultRegistry().filter("image.mask"), {{"input", scan.at("dwi")}, {"mask", scan.at("mask")}},
                        {}, {"output"}, context)
                    .at("output"));
}

}  // namespace voxloom
