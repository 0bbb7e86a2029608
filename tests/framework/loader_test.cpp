#include "framework/plugin/loader.h"

#include "framework/plugin/sdk_version.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using testing::HasSubstr;

fs::path testPlugins() { return installFolder() / "lib/test-plugins"; }

std::string problemOf(const Registry& registry, std::string_view id) {
  const auto found = std::ranges::find(registry.plugins(), id, &PluginStatus::id);
  return found == registry.plugins().end() ? "not listed" : found->problem;
}

TEST(Loader, ListsEachBadPluginWithItsReasonAndLoadsTheRest) {
  const TemporaryFolder folder;
  const std::string good = contentsOf(testPlugins() / "good.so");
  folder.write("cut.so", good.substr(0, good.size() / 2));
  folder.write("text.so", std::string(100, 'x'));
  fs::copy_file(installFolder() / "lib/libvoxloom_core.so", folder / "library.so");

  Registry registry;
  loadPlugins(registry, {folder.path(), folder / "absent", testPlugins()});
  EXPECT_THAT(problemOf(registry, "cut"), HasSubstr("cut short"));
  EXPECT_THAT(problemOf(registry, "text"), HasSubstr("not a 64-bit shared library"));
  EXPECT_THAT(problemOf(registry, "library"), HasSubstr("not a Voxloom plugin"));
  EXPECT_THAT(problemOf(registry, "throwing"), HasSubstr("no licence server"));
  EXPECT_THAT(problemOf(registry, "unlinked"), HasSubstr("undefined symbol"));
  EXPECT_THAT(problemOf(registry, "outdated"), HasSubstr("built for Voxloom 0.0.1"));
  EXPECT_THAT(problemOf(registry, "outdated"), HasSubstr("this is Voxloom " + std::string(sdkVersion)));
  EXPECT_THAT(registry.filters(), testing::ElementsAre(testing::Key("good.nothing")));
  EXPECT_ERROR(std::ignore = registry.filter("outdated.blur"), "did not load: it was built for");
}

TEST(Loader, TheFirstPluginOfAnIdWins) {
  const TemporaryFolder folder;
  fs::copy_file(testPlugins() / "good.so", folder / "a.so");
  fs::copy_file(testPlugins() / "good.so", folder / "b.so");
  fs::create_symlink(folder / "a.so", folder / "c.so");
  Registry registry;
  loadPlugins(registry, {folder.path()});
  ASSERT_EQ(registry.plugins().size(), 2);
  EXPECT_EQ(registry.plugins()[0].problem, "");
  EXPECT_THAT(registry.plugins()[1].problem, HasSubstr("came first"));
}

TEST(Loader, SearchesThePathAndTheUsersFolderButNeverTheWorkingFolder) {
  const TemporaryFolder folder;
  fs::create_directories(folder / "voxloom/plugins");
  fs::copy_file(testPlugins() / "good.so", folder / "good.so");
  fs::copy_file(testPlugins() / "good.so", folder / "voxloom/plugins/good.so");
  const auto finds = [&](const std::string& variables) {
    return shell(folder.path(), variables + " voxloom help good.nothing").status == 0;
  };
  EXPECT_TRUE(finds("VOXLOOM_PLUGIN_PATH=/absent:\"$PWD\""));
  EXPECT_TRUE(finds("XDG_DATA_HOME=\"$PWD\""));
  EXPECT_FALSE(finds("VOXLOOM_PLUGIN_PATH=:.: XDG_DATA_HOME=."));
}

}  // namespace
}  // namespace voxloom::test
