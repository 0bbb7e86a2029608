#include <itkShiftScaleImageFilter.h>

#include <numeric>

#include "framework/itk/filter.h"
#include "tests/framework/transfers.h"

namespace voxloom::test {
namespace {

using Row = itk::Image<float, 2>;
using Probe = ItkFilter<Row>::Pointer;
using testing::ElementsAre;
using testing::FieldsAre;

std::vector<float> valuesIn(const Row* row) {
  return {row->GetBufferPointer(), row->GetBufferPointer() + row->GetBufferedRegion().GetNumberOfPixels()};
}

class ItkTransfers : public TransferTest {
 protected:
  ItkTransfers() {
    row->SetRegions(Row::SizeType{{5, 1}});
    row->Allocate();
    std::iota(row->GetBufferPointer(), row->GetBufferPointer() + 5, 0.0F);
  }

  static Probe rotated(const Row* input, const Row* other = nullptr) {
    Probe filter = ItkFilter<Row>::New(other == nullptr ? "probe.rotate" : "probe.splice", {}, probes());
    filter->SetDevice("cuda");
    filter->SetInput(input);
    if (other != nullptr) {
      filter->SetNamedInput("other", other);
    }
    return filter;
  }

  static auto stockPlusTen(const Row* input) {
    auto filter = itk::ShiftScaleImageFilter<Row, Row>::New();
    filter->SetInput(input);
    filter->SetShift(10);
    return filter;
  }

  Row::Pointer row = Row::New();
};

TEST_F(ItkTransfers, AChainUploadsOnceAndLeavesEveryImageOnTheHost) {
  const Probe first = rotated(row);
  const Probe second = rotated(first->GetOutput());
  const Probe third = rotated(second->GetOutput());
  third->Update();
  EXPECT_THAT(transfers(), FieldsAre(1, 3));
  EXPECT_THAT(valuesIn(first->GetOutput()), ElementsAre(1, 2, 3, 4, 0));
  EXPECT_THAT(valuesIn(third->GetOutput()), ElementsAre(3, 4, 0, 1, 2));
}

TEST_F(ItkTransfers, WithItsIntermediatesReleasedItDownloadsOnce) {
  const Probe first = rotated(row);
  const Probe second = rotated(first->GetOutput());
  const Probe third = rotated(second->GetOutput());
  const auto stock = stockPlusTen(third->GetOutput());
  int runs = 0;
  for (const Probe& filter : {first, second, third}) {
    filter->ReleaseDataFlagOn();
  }
  first->AddObserver(itk::StartEvent(), [&](const itk::EventObject&) { ++runs; });
  stock->Update();
  EXPECT_THAT(transfers(), FieldsAre(1, 1));
  EXPECT_EQ(runs, 1);
  EXPECT_THAT(valuesIn(stock->GetOutput()), ElementsAre(13, 14, 10, 11, 12));

  first->Update();
  EXPECT_THAT(valuesIn(first->GetOutput()), ElementsAre(1, 2, 3, 4, 0)) << "asked for by itself, it reaches the host";
}

TEST_F(ItkTransfers, ADiamondUploadsOnce) {
  const Probe top = rotated(row);
  const Probe left = rotated(top->GetOutput());
  const Probe right = rotated(top->GetOutput());
  const Probe bottom = rotated(left->GetOutput(), right->GetOutput());
  left->ReleaseDataFlagOn();
  right->ReleaseDataFlagOn();
  bottom->Update();
  EXPECT_THAT(transfers(), FieldsAre(1, 2));
  EXPECT_THAT(valuesIn(bottom->GetOutput()), ElementsAre(3, 4, 0, 1, 2));
}

TEST_F(ItkTransfers, AReleasedImageReachesAStockBranchInEitherOrder) {
  const Probe top = rotated(row);
  top->ReleaseDataFlagOn();
  const auto stock = stockPlusTen(top->GetOutput());
  const Probe oursFirst = rotated(top->GetOutput(), stock->GetOutput());
  oursFirst->Update();
  EXPECT_THAT(valuesIn(oursFirst->GetOutput()), ElementsAre(2, 3, 4, 0, 11));
  stock->Modified();
  const Probe stockFirst = rotated(stock->GetOutput(), top->GetOutput());
  stockFirst->Update();
  EXPECT_THAT(valuesIn(stockFirst->GetOutput()), ElementsAre(12, 13, 14, 10, 1));
}

TEST_F(ItkTransfers, AfterAnAbortAReleasedImageIsComputedAgain) {
  const Probe first = rotated(row);
  first->ReleaseDataFlagOn();
  const Probe second = rotated(first->GetOutput());
  second->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject&) { second->AbortGenerateDataOn(); });
  EXPECT_THROW(second->Update(), itk::ProcessAborted);
  const auto stock = stockPlusTen(first->GetOutput());
  stock->Update();
  EXPECT_THAT(valuesIn(stock->GetOutput()), ElementsAre(11, 12, 13, 14, 10));
}

TEST_F(ItkTransfers, WritesBetweenUpdatesAndByObserversAreSeen) {
  const Probe first = rotated(row);
  first->Update();
  first->GetOutput()->SetPixel({{1, 0}}, 7);
  const Probe second = rotated(first->GetOutput());
  second->Update();
  EXPECT_THAT(valuesIn(second->GetOutput()), ElementsAre(7, 3, 4, 0, 1));

  first->ReleaseDataFlagOn();
  first->AddObserver(itk::EndEvent(), [&](const itk::EventObject&) { first->GetOutput()->SetPixel({{1, 0}}, 8); });
  first->Modified();
  second->Update();
  EXPECT_THAT(valuesIn(second->GetOutput()), ElementsAre(8, 3, 4, 0, 1));
}

TEST_F(ItkTransfers, AConsumersObserversMayUseItsInput) {
  const Probe first = rotated(row);
  first->ReleaseDataFlagOn();
  const Probe second = rotated(first->GetOutput());
  float seen = 0;
  second->AddObserver(itk::EndEvent(), [&](const itk::EventObject&) { seen = first->GetOutput()->GetPixel({{1, 0}}); });
  second->Update();
  EXPECT_EQ(seen, 2);

  const Probe third = rotated(first->GetOutput());
  third->AddObserver(itk::StartEvent(), [&](const itk::EventObject&) { first->GetOutput()->SetPixel({{1, 0}}, 8); });
  third->Update();
  EXPECT_THAT(valuesIn(third->GetOutput()), ElementsAre(8, 3, 4, 0, 1));
}

TEST_F(ItkTransfers, WritesInsideAnotherFiltersInnerPipelineAreSeen) {
  const auto outer = stockPlusTen(row);
  std::vector<float> inner;
  outer->AddObserver(itk::StartEvent(), [&](const itk::EventObject&) {
    const Probe first = rotated(row);
    first->Update();
    first->GetOutput()->FillBuffer(9);
    const Probe second = rotated(first->GetOutput());
    second->Update();
    inner = valuesIn(second->GetOutput());
  });
  rotated(outer->GetOutput())->Update();
  EXPECT_THAT(inner, ElementsAre(9, 9, 9, 9, 9));
}

}  // namespace
}  // namespace voxloom::test
