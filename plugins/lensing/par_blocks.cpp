#include "plugins/lensing/par_blocks.h"

#include <format>

namespace voxloom::lensing {
namespace {

using Kind = Block::Kind;

/// By how its keyword starts.
std::optional<Kind> kindOf(const std::string& keyword) {
  static const std::vector<std::pair<std::string_view, Kind>> starts{
      {"potent", Kind::Halo},     {"potfile", Kind::Potfile},    {"grille", Kind::Grid},
      {"grid", Kind::Grid},       {"cosmolog", Kind::Cosmology}, {"champ", Kind::Field},
      {"field", Kind::Field},     {"runmode", Kind::Runmode},    {"image", Kind::Image},
      {"limit", Kind::Limit},     {"cosmolimit", Kind::Other},   {"cline", Kind::Other},
      {"source", Kind::Other},    {"grande", Kind::Other},       {"observ", Kind::Other},
      {"cleanlens", Kind::Other}, {"shape", Kind::Other},        {"dynfile", Kind::Other}};
  const auto found = std::ranges::find_if(starts, [&](const auto& start) { return keyword.starts_with(start.first); });
  return found == starts.end() ? std::nullopt : std::optional(found->second);
}

Block opened(const Line& line, const Reading& reading) {
  const std::optional<Kind> kind = kindOf(line.words.front());
  if (!kind) {
    reading.doubt(line, std::format("'{:.40}' starts no known block. {}", line.words.front(),
                                    suggest(line.words.front(), {"potential", "potfile", "grid", "cosmology", "field",
                                                                 "runmode", "image", "limit", "source", "finish"})));
  }
  return {kind.value_or(Kind::Other), &line};
}

}  // namespace

void Reading::warnAt(const Line& line, const std::string& message) const {
  warn(std::format("line {}: {}", line.number, message));
}

void Reading::doubt(const Line& line, const std::string& message) const {
  if (!options.ignoreUnknownKeys) {
    line.fail(message + (message.ends_with('?') ? "" : ".") +
              " To go on without it, use lensing.read --ignore-unknown-keys");
  }
  warnAt(line, message);
}

std::vector<Block> blocksOf(const Reading& reading) {
  std::vector<Block> blocks;
  bool inBlock = false;
  for (const Line& line : reading.file.lines) {
    if (line.words.empty()) {
      continue;
    }
    const std::string& key = line.words.front();
    const bool finishes = key == "fini" || key == "finish";
    const Kind kind = kindOf(key).value_or(Kind::Other);
    if (inBlock && (finishes || kind == Kind::Halo || kind == Kind::Potfile || kind == Kind::Cosmology)) {
      break;
    }
    if (finishes) {
      return blocks;
    }
    if (key == "end") {
      inBlock = false;
    } else if (std::exchange(inBlock, true)) {
      blocks.back().lines.push_back(&line);
    } else {
      blocks.push_back(opened(line, reading));
    }
  }
  if (inBlock) {
    blocks.back().head->fail(std::format("the block '{:.40}' has no 'end'", blocks.back().head->words.front()));
  }
  if (!blocks.empty()) {
    reading.warn("it does not end with 'fini' or 'finish', so it may be cut short");
  }
  return blocks;
}

Keys::Keys(const Block& block, std::string_view known, const Reading& reading, bool matters) : head_(*block.head) {
  std::map<std::string_view, std::string_view> firstSpellings;
  for (const std::string_view key : split(known, " ")) {
    for (const std::string_view spelling : split(key, "/")) {
      firstSpellings[spelling] = key.substr(0, key.find('/'));
    }
  }
  for (const Line* line : block.lines) {
    const std::string& key = line->words.front();
    if (const auto found = firstSpellings.find(key); found != firstSpellings.end()) {
      lines_[std::string(found->second)] = line;
    } else if (matters) {
      const std::vector<std::string_view> all = split(known, " /");
      reading.doubt(*line, std::format("'{}' has no key '{:.40}'. {}", head_.words.front(), key,
                                       suggest(key, {all.begin(), all.end()})));
    } else {
      reading.warnAt(*line,
                     std::format("the key '{:.40}' of '{}' is unknown, and is ignored", key, head_.words.front()));
    }
  }
}

const Line* Keys::find(std::string_view key) const {
  const auto found = lines_.find(key);
  return found == lines_.end() ? nullptr : found->second;
}

const Line& Keys::at(std::string_view key) const {
  const Line* line = find(key);
  if (line == nullptr) {
    head_.fail(std::format("'{}' needs the key '{}'", join(head_.words, " "), key));
  }
  return *line;
}

double Keys::valueOr(std::string_view key, double otherwise) const {
  const Line* line = find(key);
  if (line != nullptr && line->words.size() > 2 && parseNumber(line->words[2])) {
    line->fail(std::format("'{}' takes one number, but has several", line->words.front()));
  }
  return line == nullptr ? otherwise : line->value();
}

}  // namespace voxloom::lensing
