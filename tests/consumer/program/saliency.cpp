#include <itkImageFileReader.h>
#include <voxloom/saliency.h>

int main(int, char** arguments) {
  using Photo = itk::VectorImage<std::uint8_t, 2>;
  const auto gaze = voxloom::SaliencyGazeFilter<Photo, itk::Image<float, 2>>::New();
  gaze->SetInput(itk::ReadImage<Photo>(arguments[1]));

  const auto score = voxloom::SaliencyScoreFilter::New();
  score->SetMap(gaze->GetOutput());
  score->SetFixations(arguments[2]);
  score->Update();
  std::cout << "AUC " << score->GetScoresOutput()->As<voxloom::Table>().numbers("auc").front() << '\n';
}
