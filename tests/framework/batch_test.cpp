#include <unistd.h>

#include <format>
#include <nlohmann/json.hpp>

#include "framework/data/table.h"
#include "framework/graph/pipeline_file.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Batch : public testing::Test {
 protected:
  Batch() {
    fs::create_directory(folder / "in");
    for (const int number : {1, 2, 10}) {
      picture(std::format("in/doe{}.nrrd", number), number);
    }
    folder.write("p.json", R"({"format": 1, "nodes": {
      "doe": {"filter": "io.read", "parameters": {"path": "example.nrrd"}},
      "add": {"filter": "image.arithmetic", "inputs": {"input": "doe.output"}, "parameters": {"value": 100}},
      "measure": {"filter": "image.statistics", "inputs": {"input": "add.output"}},
      "save": {"filter": "io.write", "inputs": {"input": "add.output"}, "parameters": {"path": "out/{}.nhdr"}},
      "table": {"filter": "io.write", "inputs": {"input": "measure.table"}, "parameters": {"path": "all.csv"}}}})");
  }

  void picture(const std::string& name, double value) const {
    save(imageOf({.size = {1, 1, 1, 1}}, {value}), folder / name);
  }
  [[nodiscard]] Finished batch(const std::string& arguments = "--each 'doe.path=in/*'") const {
    return shell(folder.path(), "voxloom batch p.json " + arguments);
  }
  [[nodiscard]] double valueOf(const std::string& name) const { return valuesOf(loadImage(folder / name)).at(0); }

  [[nodiscard]] std::vector<std::string> cells(const std::string& file, const std::string& name) const {
    const Table table = *dataAs<Table>(load(folder / file));
    std::vector<std::string> texts;
    for (std::size_t row = 0; table.find(name) != nullptr && row < table.rows(); ++row) {
      texts.push_back(table.find(name)->text(row));
    }
    return texts;
  }

  void expectRefusal(const std::string& arguments, const std::string& text) const {
    const std::vector<std::string> before = folder.names();
    const Finished finished = batch(arguments);
    EXPECT_NE(finished.status, 0) << arguments;
    EXPECT_THAT(finished.error, HasSubstr(text));
    EXPECT_EQ(folder.names(), before) << arguments;
  }

  TemporaryFolder folder;
};

TEST_F(Batch, AGlobTimesASweepGivesAFileEachAndOneTable) {
  const Finished finished = batch("--each 'doe.path=in/*.nrrd' --sweep add.value=-20,0.5");
  ASSERT_EQ(finished.status, 0) << finished.error;
  EXPECT_EQ(valueOf("out/doe10_value-0.5.nhdr"), 10.5);
  EXPECT_THAT(cells("all.csv", "mean"), ElementsAre("-19", "1.5", "-18", "2.5", "-10", "10.5"));
  EXPECT_THAT(contentsOf(folder / "all.csv"),
              testing::AllOf(testing::StartsWith("item,add.value,"), HasSubstr("\ndoe1_value--20,-20,")));
}

TEST_F(Batch, PatternsThatMatchTheSameSubjectsArePaired) {
  folder.write("p.json", R"({"format": 1, "nodes": {
    "a": {"filter": "io.read", "parameters": {"path": "a.nrrd"}},
    "b": {"filter": "io.read", "parameters": {"path": "b.nrrd"}},
    "add": {"filter": "image.arithmetic", "inputs": {"input": "a.output", "operand": "b.output"}},
    "save": {"filter": "io.write", "inputs": {"input": "add.output"}, "parameters": {"path": "out/{}.nrrd"}}}})");
  picture("more/doe1.nrrd", 100);
  picture("more/doe2.nrrd", 200);
  expectRefusal("--each 'a.path=in/*' --each 'b.path=more/*'", "b.path has no file for item doe10");
  expectRefusal("--each 'a.path=more/*' --each 'b.path=in/*'", "a.path has no file for item doe10");
  picture("more/doe10.nii", 300);
  EXPECT_THAT(batch("--each 'a.path=in/*' --each 'b.path=more/*'").error, HasSubstr("all 3 item(s)"));
  EXPECT_EQ(valueOf("out/doe10.nrrd"), 310);
  for (const int number : {1, 2, 10}) {
    picture(std::format("sub-{0}/sub-{0}_mask.nrrd", number), 1000 * number);
  }
  EXPECT_THAT(batch("--each 'a.path=in/doe*.nrrd' --each 'b.path=sub-*/sub-*_mask.nrrd'").error,
              HasSubstr("all 3 item(s)"));
  EXPECT_EQ(valueOf("out/doe2.nrrd"), 2002);
  picture("atlases/left.nrrd", 1000);
  picture("atlases/right.nrrd", 2000);
  EXPECT_THAT(batch("--each 'a.path=in/*' --each 'b.path=atlases/*'").error, HasSubstr("all 6 item(s)"));
  EXPECT_EQ(valueOf("out/doe2_right.nrrd"), 2002);
}

TEST_F(Batch, ATableAsASpreadsheetSavesItNamesFilesAndParameters) {
  folder.write(
      "in/items.csv",
      "\xEF\xBB\xBFStudy 7;;\r\nsubject;doe.path;add.value\r\n1.10;doe1.nrrd;0,25\r\n;;\r\n=007;doe2.nrrd;\r\n");
  const Finished finished = batch("in/items.csv --set 'save.path=by subject/{subject}/sum.nii'");
  ASSERT_EQ(finished.status, 0) << finished.error;
  EXPECT_EQ(valueOf("by subject/1.10/sum.nii"), 1.25);
  EXPECT_EQ(valueOf("by subject/=007/sum.nii"), 102);
  EXPECT_THAT(contentsOf(folder / "all.csv"), testing::AllOf(HasSubstr("\n1,1.10,"), HasSubstr("\n2,'=007,")));
}

TEST_F(Batch, DecimalCommasInLabelsGiveTheCleanTablesResult) {
  const auto gatheredFrom = [&](const std::string& items) {
    folder.write("items.csv", items);
    EXPECT_EQ(batch("items.csv").status, 0);
    return contentsOf(folder / "all.csv");
  };
  const std::string clean =
      gatheredFrom("doe.path,add.value,age,visits\nin/doe1.nrrd,1.5,-30.5,\"1,2\"\nin/doe2.nrrd,2,41,none\n");
  EXPECT_THAT(clean, HasSubstr("\n1,1.5,-30.5,\"1,2\","));
  EXPECT_EQ(gatheredFrom("doe.path;add.value;age;visits\nin/doe1.nrrd;1,5;-30,5;1,2\nin/doe2.nrrd;2;41;none\n"), clean);
}

TEST_F(Batch, AnyTitleAboveTheItemsGivesTheCleanTablesResult) {
  const auto gatheredFrom = [&](const std::string& items) {
    folder.write("items.csv", items);
    EXPECT_EQ(batch("items.csv").status, 0) << items;
    return contentsOf(folder / "all.csv");
  };
  for (const std::string table : {"doe.path\nin/doe1.nrrd\nin/doe2.nrrd\n", "name,doe.path\na,in/doe1.nrrd\n",
                                  "doe.path, add.value\nin/doe1.nrrd, 2\n", "doe.path;add.value\nin/doe1.nrrd;0,5\n"}) {
    const std::string clean = gatheredFrom(table);
    for (const char* title :
         {"Study 3\n", "Study 3, March\n", "\"Study 3, March\"\n", "Study v1.2,2027\nBy site\n\n"}) {
      EXPECT_EQ(gatheredFrom(title + table), clean) << title << table;
    }
  }
}

TEST_F(Batch, ClashesAndBadCellsAreRefusedBeforeAnythingStarts) {
  expectRefusal("--each 'doe.path=in/*' --set save.path=one.nrrd", "items doe1 and doe2 would both write");
  expectRefusal("--each 'doe.path=in/*' --set 'save.path=in/../in/{}.nrrd' --force", "reads it");
  expectRefusal("--set doe.path=in --sweep add.value=1 --set 'save.path=in/{}.nrrd'", "reads its folder");
  expectRefusal("--each 'doe.path=none/*'", "no file matches");
  expectRefusal("--sweep add.value=1,x", "item value-x: 'value' is 'x'");
  expectRefusal("--sweep add.valeu=1", "Did you mean 'value'");
  expectRefusal("--sweep add.value=1 --set 'save.path={subject}.nrrd'", "no such column");
  expectRefusal("", "name the items");
  folder.write("items.csv", "name,doe.path\na,in/doe1.nrrd\nb,\n");
  expectRefusal("items.csv", "item b: doe.path is empty");
  folder.write("items.csv", "doe.path;add.value\nin/doe1.nrrd;0,5\nin/doe2.nrrd;1.200\n");
  expectRefusal("items.csv", "'1.200', where the point may mark decimals or thousands");
  folder.write("items.csv", "doe.path;add.value;cells\nin/doe1.nrrd;0,5;950\nin/doe2.nrrd;1;1.200\n");
  expectRefusal("items.csv", "'1.200', where the point may mark decimals or thousands");
  folder.write("items.csv", "doe.path;add.value\nin/doe1.nrrd;1,250\n");
  expectRefusal("items.csv", "'1,250', where the comma may mark decimals or thousands");
  folder.write("items.csv", "name,doe.path\n../up,in/doe1.nrrd\n");
  expectRefusal("items.csv", "would lead out of the path's folder");
  expectRefusal("--each 'doe.path=in/*' --set table.path=p.batch/report.csv --force", "the batch's report");
  folder.write("all.csv", "mine");
  expectRefusal("--each 'doe.path=in/*'", "this batch did not write it");
}

TEST_F(Batch, AFailureIsRecordedAndARerunDoesOnlyWhatIsDue) {
  folder.write("in/doe2.nrrd", "damaged");
  const Finished failed = batch();
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.error, HasSubstr("1 of 3 item(s) failed"));
  EXPECT_THAT(cells("p.batch/report.csv", "status"), ElementsAre("done", "failed", "done"));
  EXPECT_THAT(cells("p.batch/report.csv", "message").at(1), HasSubstr("cannot read"));
  EXPECT_THAT(cells("all.csv", "item"), ElementsAre("doe1", "doe10"));

  const fs::file_time_type written = fs::last_write_time(folder / "out/doe1.raw");
  picture("in/doe2.nrrd", 2);
  picture("in/doe10.nrrd", 11);
  EXPECT_THAT(batch().error, HasSubstr("1 of 3 item(s) are up to date"));
  EXPECT_THAT(cells("all.csv", "mean"), ElementsAre("101", "102", "111"));
  EXPECT_EQ(fs::last_write_time(folder / "out/doe1.raw"), written);
  EXPECT_THAT(batch("--each 'doe.path=in/*' --force").error, HasSubstr("3 of 3 item(s) are up to date"));

  fs::remove(folder / "out/doe1.raw");
  EXPECT_THAT(batch().error, HasSubstr("2 of 3 item(s) are up to date"));
  EXPECT_EQ(batch("--each 'doe.path=in/*' --set add.value=0").status, 0);
  EXPECT_EQ(valueOf("out/doe1.nhdr"), 1);
}

TEST_F(Batch, OnlyItsOwnUnchangedFilesAreReplacedWithoutForce) {
  fs::create_directory(folder / "out");
  folder.write("out/doe1.nhdr", "mine");
  EXPECT_THAT(batch().error, HasSubstr("doe1.nhdr exists, and this batch did not write it"));
  folder.write("out/doe2.raw", "edited");
  EXPECT_THAT(batch("--each 'doe.path=in/*' --set add.value=0").error,
              HasSubstr("doe2.raw has changed since the batch wrote it"));
  EXPECT_EQ(contentsOf(folder / "out/doe1.nhdr") + contentsOf(folder / "out/doe2.raw"), "mineedited");
  EXPECT_EQ(valueOf("out/doe10.nhdr"), 10);
  EXPECT_EQ(batch("--each 'doe.path=in/*' --force").status, 0);
  EXPECT_THAT(cells("all.csv", "mean"), ElementsAre("101", "102", "110"));
}

TEST_F(Batch, AChangedFileBesideAnInputIsNoticed) {
  ASSERT_EQ(
      shell(folder.path(), "voxloom diffusion.phantom --size 2,2,1 --dwi s.nii --bvals s.bval --bvecs s.bvec").status,
      0);
  folder.write("p.json", R"({"format": 1, "nodes": {"dwi": {"filter": "io.read", "parameters": {"path": "s.nii"}},
      "fit": {"filter": "diffusion.tensor", "inputs": {"dwi": "dwi.output"}},
      "save": {"filter": "io.write", "inputs": {"input": "fit.md"}, "parameters": {"path": "{}.nii"}}}})");
  const std::string sweep = "--sweep fit.method=ols,wls --jobs 1";
  ASSERT_EQ(batch(sweep).status, 0);
  EXPECT_THAT(batch(sweep).error, HasSubstr("2 of 2"));
  folder.write("s.bval", contentsOf(folder / "s.bval") + "\n");
  EXPECT_THAT(batch(sweep).error, Not(HasSubstr("up to date")));
}

TEST_F(Batch, BothFilesOfAnInputAndTheTableOfItemsCount) {
  picture("pair/a.mhd", 1);
  picture("pair/b.hdr", 1);
  folder.write("items.csv", "doe.path,Conc. (mM)\npair/a.mhd,-0.10\n");
  expectRefusal("items.csv --set table.path=items.csv --force", "but the batch reads it");
  expectRefusal("--each 'doe.path=pair/*.hdr' --set 'save.path=pair/{}.img' --force", "but item b reads it");
  ASSERT_EQ(batch("items.csv").status, 0);
  EXPECT_THAT(contentsOf(folder / "all.csv"), HasSubstr("\n1,-0.10,"));
  EXPECT_THAT(contentsOf(folder / "p.batch/report.csv"), testing::EndsWith(",done,\n"));
  picture("other/a.mhd", 2);
  fs::rename(folder / "other/a.raw", folder / "pair/a.raw");
  ASSERT_EQ(batch("items.csv").status, 0);
  EXPECT_EQ(valueOf("out/1.nhdr"), 102);

  const std::string table = contentsOf(folder / "all.csv");
  fs::rename(folder / "pair", folder / "unmounted");
  EXPECT_EQ(batch("items.csv").status, 1);
  EXPECT_EQ(contentsOf(folder / "all.csv"), table);
}

TEST_F(Batch, EachOutputSaysHowItWasMadeAndNamesNobody) {
  ASSERT_EQ(batch("--each 'doe.path=in/*' --seed 5 --device cpu").status, 0);
  const nlohmann::json made = nlohmann::json::parse(contentsOf(folder / "out/doe1.nhdr.json"));
  EXPECT_EQ(made.at("seed"), 5);
  EXPECT_EQ("voxloom " + made.at("voxloom").get<std::string>() + "\n", shell(folder.path(), "voxloom --version").out);
  EXPECT_EQ(made.at("devices").dump(), R"({"step2":"cpu"})");
  const Pipeline pipeline = parsePipeline(made.at("pipeline").dump());
  EXPECT_EQ(pipeline.nodes.size(), 3);
  EXPECT_EQ(toText(pipeline.node("step2").parameters.at("value")), "100");
  for (const char* name : {"out/doe1.nhdr.json", "all.csv.json"}) {
    EXPECT_THAT(contentsOf(folder / name),
                testing::AllOf(HasSubstr("image.arithmetic"), Not(HasSubstr("doe")), Not(HasSubstr("/"))));
  }
}

/// One node of two CPUs on the loopback interface, with ports and state of its own.
class SlurmBatch : public Batch {
 protected:
  void SetUp() override {
    if (shell(cluster.path(), "PATH=$PATH:/usr/sbin; command -v slurmctld && command -v slurmd && command -v sbatch")
                .status != 0 ||
        geteuid() != 0) {
      ASSERT_FALSE(inContinuousIntegration()) << "Slurm is not installed, or this is not root";
      GTEST_SKIP() << "it needs root, and Slurm's slurmctld, slurmd and sbatch";
    }
    // Slurm takes no blanks in its paths.
    fs::create_directory_symlink(cluster.path(), place);
    const int port = 20000 + getpid() % 5000 * 2;
    cluster.write(
        "slurm.conf",
        std::format(
            "ClusterName=test\nSlurmctldHost=localhost(127.0.0.1)\nCommunicationParameters=NoInAddrAny,"
            "NoCtldInAddrAny\n"
            "SlurmctldPort={1}\nSlurmdPort={2}\nAuthType=auth/none\nCredType=cred/none\nSlurmUser=root\n"
            "ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none\nSelectType=select/cons_tres\n"
            "SelectTypeParameters=CR_CPU\nSlurmdParameters=config_overrides\nSchedulerParameters=batch_sched_delay=0,"
            "sched_interval=1\n"
            "StateSaveLocation={0}/state\nSlurmdSpoolDir={0}/spool\nSlurmctldPidFile={0}/c.pid\nSlurmdPidFile={0}/"
            "d.pid\n"
            "NodeName=localhost NodeAddr=127.0.0.1 CPUs=2\nPartitionName=main Nodes=localhost Default=YES State=UP\n",
            place.string(), port, port + 1));
    const Finished started =
        onCluster(std::format("cd {}; mkdir state spool; timeout 200 slurmctld -D >c.log 2>&1 & echo $! >pids; timeout "
                              "200 slurmd -D -N localhost >d.log 2>&1 & echo $! >>pids; "
                              "for try in $(seq 300); do sinfo -h -o %T 2>&1 | grep -qx idle && exit; sleep 0.2; done; "
                              "cat c.log d.log; exit 1",
                              place.string()));
    ASSERT_EQ(started.status, 0) << started.out;
  }

  void TearDown() override {
    shell(cluster.path(),
          "kill $(cat pids); for pid in $(cat pids); do while ps -o stat= $pid | grep -qv Z; do sleep 0.1; done; done");
    fs::remove(place);
  }

  [[nodiscard]] Finished onCluster(const std::string& line) const {
    return shell(folder.path(),
                 std::format("export PATH=$PATH:/usr/sbin SLURM_CONF={}/slurm.conf; {}", place.string(), line));
  }

  TemporaryFolder cluster;
  fs::path place = fs::temp_directory_path() / std::format("voxloom-slurm-{}", getpid());
};

TEST_F(SlurmBatch, AnArrayDoesTheSameWorkAndOnlyTheFailuresAgain) {
  const std::string name = "a b $(touch pwned) 'c' %j";
  picture("in/" + name + ".nrrd", 3);
  folder.write("in/doe2.nrrd", "damaged");
  const std::string command =
      "timeout 90 voxloom batch p.json --each 'doe.path=in/*' --state '$(touch pwned) it'\"'\"'s' --slurm --wait "
      "--tasks 3 ";
  const Finished first = onCluster(command + "--sbatch=-c --sbatch=1 --sbatch=-p --sbatch=main");
  EXPECT_EQ(first.status, 1);
  EXPECT_THAT(first.error, testing::AllOf(HasSubstr("has 3 task(s)"), HasSubstr("1 of 4 item(s) failed")));
  EXPECT_THAT(contentsOf(folder / "$(touch pwned) it's/slurm/1/gather.log"), HasSubstr("1 of 4 item(s) failed"));
  EXPECT_EQ(valueOf("out/" + name + ".nhdr"), 103);

  picture("in/doe2.nrrd", 2);
  const Finished second = onCluster(command);
  EXPECT_EQ(second.status, 0) << second.error;
  EXPECT_THAT(second.error, HasSubstr("has 1 task(s)"));
  EXPECT_THAT(cells("all.csv", "mean"), ElementsAre("103", "101", "102", "110"));
  EXPECT_EQ(shell(folder.path(), "find . -name pwned").out, "");
  EXPECT_THAT(onCluster(command + "--set add.value=1 --sbatch=--partition=none").error,
              HasSubstr("sbatch did not take the job"));
}

}  // namespace
}  // namespace voxloom::test
