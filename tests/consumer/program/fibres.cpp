// fibres DWI OUT: samples the fibres wherever FA is at least 0.3, and saves their directions.

#include <itkImageFileReader.h>
#include <itkImageFileWriter.h>

#include <iostream>

#include "framework/itk/filter.h"

int main(int count, char** arguments) {
  using Series = itk::Image<float, 4>;
  using Volume = itk::Image<float, 3>;
  using Mask = itk::Image<std::uint8_t, 3>;
  if (count != 3) {
    std::cerr << "usage: fibres DWI OUT\n";
    return 2;
  }
  try {
    const auto reader = itk::ImageFileReader<Series>::New();
    reader->SetFileName(arguments[1]);  // bvals and bvecs are found beside it

    const auto tensor = voxloom::ItkFilter<Series, Volume>::New("diffusion.tensor", "fa");
    tensor->SetInput(reader->GetOutput());

    const auto white = voxloom::ItkFilter<Volume, Mask>::New("image.threshold");
    white->SetInput(tensor->GetOutput());
    white->SetParameter("lower", 0.3);

    const auto fibres = voxloom::ItkFilter<Series, Series>::New("diffusion.sample", "dyads");
    fibres->SetInput(reader->GetOutput());
    fibres->SetNamedInput("mask", white->GetOutput());

    itk::WriteImage(fibres->GetOutput(), arguments[2]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
