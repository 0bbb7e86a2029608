#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "framework/plugin/command.h"

namespace voxloom {

// The framework's own filters.
inline constexpr const char* readFilter = "io.read";
inline constexpr const char* writeFilter = "io.write";
inline constexpr const char* tableFilter = "io.table";

/// A case for `voxloom bench`: one filter on generated inputs. Its rate counts the first input's voxels.
struct Benchmark {
  std::string name;
  std::string filter;
  Parameters parameters;
  PortNames outputs;
  /// It may choose a size to suit the device.
  std::function<Ports(Executor&)> inputs;
  /// On the CPU, also time it with one SIMD lane.
  bool againstOneLane = false;
};

/// All that one plugin adds to the host.
struct Plugin {
  std::vector<FilterSpec> filters;
  std::vector<FileFormat> formats;
  std::vector<Benchmark> benchmarks;
  std::vector<Command> commands;

  void add(FilterSpec filter) { filters.push_back(std::move(filter)); }
};

struct PluginStatus {
  std::string id;
  std::filesystem::path file;
  /// Empty if it loaded.
  std::string problem;
};

/// The filters, file formats, benchmarks and commands of every loaded plugin. Fill it first; then any thread may read
/// it.
class Registry {
 public:
  Registry() = default;
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;
  ~Registry() = default;

  /// Adds the whole plugin or, throwing, none of it.
  void add(const std::string& id, Plugin plugin, const std::filesystem::path& file = {});
  void reject(PluginStatus status) { plugins_.push_back(std::move(status)); }
  /// Throws unless `add` would take this id.
  void requireFreeId(std::string_view id) const;
  /// Null unless a plugin of this id has been added.
  [[nodiscard]] const PluginStatus* loaded(std::string_view id) const;

  /// Throws a UsageError that says why there is no such filter.
  [[nodiscard]] const FilterSpec& filter(std::string_view id) const;

  [[nodiscard]] const std::map<std::string, FilterSpec, std::less<>>& filters() const { return filters_; }
  [[nodiscard]] const std::deque<FileFormat>& formats() const { return formats_; }
  [[nodiscard]] const std::vector<Benchmark>& benchmarks() const { return benchmarks_; }
  [[nodiscard]] const std::vector<Command>& commands() const { return commands_; }
  [[nodiscard]] const std::vector<PluginStatus>& plugins() const { return plugins_; }

 private:
  std::map<std::string, FilterSpec, std::less<>> filters_;
  std::deque<FileFormat> formats_;
  std::vector<Benchmark> benchmarks_;
  std::vector<Command> commands_;
  std::vector<PluginStatus> plugins_;
};

}  // namespace voxloom
