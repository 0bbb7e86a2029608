#include <itkImageFileReader.h>
#include <voxloom/contours.h>

int main(int, char** arguments) {
  using Picture = itk::Image<float, 2>;
  const auto snake = voxloom::ContoursSnakeFilter<Picture, itk::Image<std::uint8_t, 2>>::New();
  snake->SetInput(itk::ReadImage<Picture>(arguments[1]));
  const voxloom::ItkData* polygons = snake->GetPolygonsOutput();
  snake->Update();
  std::cout << "The outline has " << polygons->As<voxloom::Table>().rows() << " nodes\n";
}
