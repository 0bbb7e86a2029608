#include <CLI/CLI.hpp>
#include <format>
#include <iostream>
#include <optional>
#include <ranges>

#include "framework/cli/batch.h"
#include "framework/cli/commands.h"
#include "framework/cli/console.h"
#include "framework/data/text.h"
#include "framework/host.h"
#include "framework/io/reading.h"
#include "framework/plugin/sdk_version.h"
#include "kernels/core/cpu_executor.h"

namespace voxloom::cli {
namespace {

enum ExitStatus : std::uint8_t { Done, Failed, WrongUsage };

constexpr std::string_view usageForm = R"(Voxloom: image and volume processing on CPU and GPU.

  voxloom list                               filters, file formats and plugins
  voxloom help FILTER                        a filter's inputs, outputs and parameters
  voxloom FILTER --PORT FILE --NAME VALUE    run one filter; only the outputs named are computed
  voxloom run PIPELINE.json [--set node.name=value]...
  voxloom batch PIPELINE.json [ITEMS.csv]    run it for each row, whose columns are node.name
      [--each node.name=GLOB]... [--sweep node.name=A,B,C]... [--set node.name=value]...
      [--jobs N] [--state FOLDER] [--slurm [--sbatch=OPTION]... [--tasks N] [--wait]]
  voxloom gui [FILE...]                      the desktop application; FILE is data or a pipeline
  voxloom render FILE OUT.png [--size W,H] [--view axial|coronal|sagittal|slices|3d|all]
  voxloom info FILE [--json]                 size, type, geometry and range
  voxloom convert IN OUT                     change a file's format
  voxloom devices                            the CPU and the GPUs
  voxloom bench [PATTERN]                    time the filters whose benchmarks contain PATTERN;
                                             --input PORT=FILE puts your data in place of theirs
  voxloom demo [FOLDER]                      run the example pipelines, by default into voxloom-demo
  voxloom new-plugin NAME                    write a project for a plugin of your own into the folder NAME
{}
Everywhere:
  --device auto|cpu|cuda[:N]   auto takes the GPU when the work repays starting it;
                               cuda:0,cuda:1 shares tiles among GPUs
  --memory SIZE                the most that filters may use on a device, such as 2G; by default what is free
  --threads N                  CPU threads; by default all
  --seed N                     for filters that draw random numbers
  --quiet                      show only warnings and errors
  --force                      replace existing files
  --version

For the images that a filter or convert reads:
  --channel N                  only this channel or volume of the first, counting from 0
  --nodata VALUE               pixels of the first with this value become NaN
  --spacing X[,Y[,Z]]          in place of the files' own
)";

class CommandLine {
 public:
  explicit CommandLine(const Registry& registry) : registry_(registry) {
    app_.fallthrough()->require_subcommand(0, 1)->allow_extras()->set_help_flag();
    app_.add_flag("-h,--help", wantsHelp_);
    app_.add_flag("--version", wantsVersion_);
    app_.add_option("--device", device_);
    app_.add_option("--memory", memory_);
    app_.add_option("--threads", threads_);
    app_.add_option("--seed", seed_);
    app_.add_flag("--quiet", options_.quiet);
    app_.add_flag("--force", options_.force);
    addCommands();
    addBatch();
    for (const auto& [id, filter] : registry.filters()) {
      addFilter(filter);
    }
    for (const Command& added : registry.commands()) {
      if (!actions_.contains(added.name)) {
        added_[added.name] = &added;
        command(added.name, [this, &added] { runCommand(registry_, added, several_, options_); });
      }
    }
  }

  void run(int count, char** arguments) {
    std::vector<std::string> words = withoutAddedArguments({arguments + 1, arguments + count});
    std::ranges::reverse(words);  // as CLI11 takes them
    app_.parse(words);
    const std::vector<CLI::App*> chosen = app_.get_subcommands();
    const std::string command = chosen.empty() ? "" : chosen.front()->get_name();
    refuseLeftovers(command);
    if (wantsVersion_) {
      std::cout << "voxloom " << sdkVersion << '\n';
    } else if (wantsHelp_) {
      showHelp(command);
    } else if (command.empty()) {
      throw UsageError(std::format("name a command.\n\n{}", usage()));
    } else {
      std::tie(options_.settings.device, options_.settings.resources.partners) = parseDevices(device_);
      options_.settings.resources.memory = memory_ ? parseBytes(*memory_) : 0;
      options_.settings.seed = wholeNumber("--seed", seed_, {.minimum = 0}).value_or(defaultSeed);
      options_.settings.threads =
          static_cast<int>(wholeNumber("--threads", threads_, {.minimum = 1, .maximum = 4096}).value_or(0));
      const auto limit =
          options_.settings.threads > 0 ? std::optional<ThreadLimit>(options_.settings.threads) : std::nullopt;
      if (command != "gui") {
        cancelOnSignals();
      }
      actions_.at(command)();
    }
  }

 private:
  [[nodiscard]] std::string usage() const {
    return std::format(usageForm, join(std::views::values(added_), "", [](const Command* added) {
                         return std::format("  voxloom {:<35}{}\n", added->name + " " + added->arguments, added->title);
                       }));
  }

  /// A plugin's command has its own grammar. All after its name but the options of every command goes to `several_`.
  std::vector<std::string> withoutAddedArguments(const std::vector<std::string>& words) {
    std::vector<std::string> ours;
    std::optional<bool> isAdded;
    for (auto word = words.begin(); word != words.end(); ++word) {
      const std::string name = word->substr(0, word->find('='));
      const CLI::Option* common = word->starts_with('-') ? app_.get_option_no_throw(name) : nullptr;
      (common == nullptr && isAdded.value_or(false) ? several_ : ours).push_back(*word);
      if (common == nullptr && !isAdded) {
        isAdded = added_.contains(*word);
      } else if (common != nullptr && common->get_expected_min() > 0 && name == *word && word + 1 != words.end()) {
        ours.push_back(*++word);
      }
    }
    return ours;
  }

  static std::optional<std::int64_t> wholeNumber(const std::string& option, const std::optional<std::string>& text,
                                                 const Limits& limits) {
    const ParameterSpec spec{.name = option, .kind = ParameterSpec::Kind::Integer, .limits = limits};
    return text ? std::optional(std::get<std::int64_t>(spec.checked(*text))) : std::nullopt;
  }

  static std::string required(const std::string& value, std::string_view form) {
    if (value.empty()) {
      throw UsageError(std::format("a file is missing: voxloom {}", form));
    }
    return value;
  }

  CLI::App& command(const std::string& name, std::function<void()> action) {
    actions_[name] = std::move(action);
    return *app_.add_subcommand(name)->allow_extras(false);
  }

  void addCommands() {
    command("list", [this] { listFilters(registry_); });
    command("devices", [this] { showDevices(options_); });
    command("help", [this] { showHelp(first_); }).add_option("FILTER", first_);
    CLI::App& bench = command("bench", [this] { runBenchmarks(registry_, first_, several_, options_); });
    bench.add_option("PATTERN", first_);
    bench.add_option("--input", several_)->allow_extra_args(false);
    command("demo", [this] {
      runDemo(registry_, first_.empty() ? "voxloom-demo" : first_, options_);
    }).add_option("FOLDER", first_);
    command("new-plugin", [this] { newPlugin(registry_, first_, options_); }).add_option("NAME", first_);

    CLI::App& info = command("info", [this] { showInfo(registry_, required(first_, "info FILE"), asJson_); });
    info.add_option("FILE", first_);
    info.add_flag("--json", asJson_);

    CLI::App& conversion =
        command("convert", [this] { convert(registry_, first_, required(second_, "convert IN OUT"), options_); });
    conversion.add_option("IN", first_);
    conversion.add_option("OUT", second_);
    addReadOptions(conversion);

    command("gui", [this] { showWindow(registry_, several_, options_); }).add_option("FILE", several_);
    CLI::App& figure = command(
        "render", [this] { render(registry_, first_, required(second_, "render FILE OUT.png"), given_, options_); });
    figure.add_option("FILE", first_);
    figure.add_option("OUT", second_);
    addGiven(figure, "size");
    addGiven(figure, "view");

    CLI::App& pipeline = command(
        "run", [this] { runPipelineFile(registry_, required(first_, "run PIPELINE.json"), several_, options_); });
    pipeline.add_option("PIPELINE", first_);
    pipeline.add_option("--set", several_)->allow_extra_args(false);
  }

  void addBatch() {
    CLI::App& app = command("batch", [this] {
      const auto count = [&](const std::string& name, int otherwise) {
        const std::optional<std::string> text = given_.contains(name) ? std::optional(given_.at(name)) : std::nullopt;
        return static_cast<int>(wholeNumber("--" + name, text, {.minimum = 1, .maximum = 1e6}).value_or(otherwise));
      };
      batch_.pipeline = required(first_, "batch PIPELINE.json ITEMS.csv");
      batch_.jobs = count("jobs", 0);
      slurm_.mostTasks = count("tasks", static_cast<int>(slurm_.mostTasks));
      batch_.slurm = wantsSlurm_ ? std::optional(slurm_) : std::nullopt;
      runBatch(registry_, batch_, options_);
    });
    app.add_option("PIPELINE", first_);
    app.add_option("ITEMS", batch_.sources.table);
    app.add_option("--each", batch_.sources.globs)->allow_extra_args(false);
    app.add_option("--sweep", batch_.sources.sweeps)->allow_extra_args(false);
    app.add_option("--set", batch_.sources.settings)->allow_extra_args(false);
    app.add_option("--state", batch_.state);
    app.add_option("--task", batch_.task);
    addGiven(app, "jobs");
    CLI::Option* slurm = app.add_flag("--slurm", wantsSlurm_);
    app.add_option("--sbatch", slurm_.options)->allow_extra_args(false)->needs(slurm);
    app.add_flag("--wait", slurm_.waits)->needs(slurm);
    addGiven(app, "tasks")->needs(slurm);
  }

  CLI::Option* addGiven(CLI::App& app, const std::string& name) {
    return app.add_option_function<std::string>("--" + name,
                                                [this, name](const std::string& text) { given_[name] = text; });
  }

  /// Those whose names are free.
  void addReadOptions(CLI::App& app) {
    for (const std::string name : readOptionNames) {
      if (app.get_option_no_throw("--" + name) == nullptr) {
        app.add_option_function<std::string>("--" + name,
                                             [this, name](const std::string& text) { options_.reading[name] = text; });
      }
    }
  }

  void addFilter(const FilterSpec& filter) {
    CLI::App& app = command(filter.id, [this, &filter] { runFilter(registry_, filter, given_, options_); });
    for (const InputPort& port : filter.inputs) {
      addGiven(app, port.name);
    }
    for (const OutputPort& port : filter.outputs) {
      addGiven(app, port.name);
    }
    for (const ParameterSpec& parameter : filter.parameters) {
      CLI::Option* added = addGiven(app, parameter.name);
      if (parameter.kind == ParameterSpec::Kind::Flag) {
        added->expected(0, 1)->default_str("true");
      }
    }
    if (!filter.inputs.empty() && filter.inputs.front().type == Image::typeName) {
      addReadOptions(app);
    }
  }

  void refuseLeftovers(const std::string& command) const {
    const std::vector<std::string> leftovers = app_.remaining(true);
    if (leftovers.empty()) {
      return;
    }
    const std::string word = leftovers.front().substr(0, leftovers.front().find('='));
    std::vector<std::string> known;
    if (command.empty() && !word.starts_with('-')) {
      if (word.find('.') != std::string::npos) {
        std::ignore = registry_.filter(word);
      }
      std::ranges::transform(actions_, std::back_inserter(known), [](const auto& action) { return action.first; });
      throw UsageError(std::format("there is no command '{}'. {}", word, suggest(word, known)));
    }
    for (const CLI::App* app : {command.empty() ? &app_ : app_.get_subcommand(command), &app_}) {
      for (const CLI::Option* option :
           app->get_options([](const CLI::Option* each) { return each->nonpositional(); })) {
        if (std::ranges::count(known, option->get_name()) == 0) {
          known.push_back(option->get_name());
        }
      }
    }
    throw UsageError(word.starts_with('-')
                         ? std::format("there is no option '{}'. {}", word, suggest(word, known))
                         : std::format("'{}' belongs to no option. See voxloom help {}", leftovers.front(), command));
  }

  void showHelp(const std::string& topic) const {
    if (const auto found = added_.find(topic); found != added_.end()) {
      const Command& added = *found->second;
      std::cout << std::format("voxloom {} {}: {}\n\n{}{}", topic, added.arguments, added.title, added.help,
                               commonOptions);
      return;
    }
    const bool general = topic.empty() || (actions_.contains(topic) && !registry_.filters().contains(topic));
    std::cout << (general ? usage() : helpPage(registry_.filter(topic)));
  }

  const Registry& registry_;
  CLI::App app_{"", "voxloom"};
  std::map<std::string, std::function<void()>> actions_;
  std::map<std::string, const Command*> added_;
  Options options_;
  bool wantsHelp_ = false;
  bool wantsVersion_ = false;
  bool asJson_ = false;
  bool wantsSlurm_ = false;
  BatchRequest batch_;
  batch::SlurmSettings slurm_;
  std::string device_ = "auto";
  std::optional<std::string> memory_;
  std::optional<std::string> threads_;
  std::optional<std::string> seed_;
  std::string first_;
  std::string second_;
  std::vector<std::string> several_;
  std::map<std::string, std::string> given_;
};

ExitStatus report(const std::exception& error, ExitStatus status) {
  std::cerr << "voxloom: " << error.what() << '\n';
  return status;
}

}  // namespace
}  // namespace voxloom::cli

int main(int count, char** arguments) {
  using namespace voxloom::cli;
  try {
    CommandLine(voxloom::defaultRegistry()).run(count, arguments);
    return std::cout.flush() ? Done : report(voxloom::Error("cannot write to the standard output"), Failed);
  } catch (const CLI::ParseError& error) {
    return report(error, WrongUsage);
  } catch (const voxloom::UsageError& error) {
    return report(error, WrongUsage);
  } catch (const std::exception& error) {
    return report(error, Failed);
  }
}
