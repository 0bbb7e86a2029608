#include "framework/graph/pipeline_file.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>
#include <set>

#include "framework/data/text.h"
#include "kernels/core/error.h"

namespace voxloom {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t mostBytes = 16 << 20;
constexpr std::size_t mostNodes = 2000;
constexpr int deepestNesting = 32;
/// After each, the library looks through all of its neighbours.
constexpr int mostObjects = 20000;

/// The library would let the last of two equal keys win in silence.
Json parseStrictly(std::string_view text) {
  std::vector<std::set<std::string>> keys;
  int objects = 0;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > deepestNesting) {
      throw Error(std::format("it is nested more than {} deep", deepestNesting));
    }
    if (event == Json::parse_event_t::object_start) {
      keys.emplace_back();
      if (++objects > mostObjects) {
        throw Error(std::format("it has more than {} objects", mostObjects));
      }
    } else if (event == Json::parse_event_t::object_end) {
      keys.pop_back();
    } else if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second) {
      throw Error(std::format("the key {} is given twice", parsed.dump()));
    } else if (event == Json::parse_event_t::key && keys.back().size() > mostNodes) {
      throw Error(std::format("it has more than {} nodes, or keys in one object", mostNodes));
    }
    return true;
  };
  try {
    return Json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw Error(std::format("it is not valid JSON: {}", message.substr(message.find("] ") + 2)));
  }
}

void requireObject(const Json& json, std::string_view what) {
  if (!json.is_object()) {
    throw Error(std::format("{} must be an object, {{...}}", what));
  }
}

void requireKnownKeys(const Json& object, const std::vector<std::string>& known) {
  for (const auto& entry : object.items()) {
    if (std::ranges::count(known, entry.key()) == 0) {
      throw Error(std::format("there is no key '{}'. {}", entry.key(), suggest(entry.key(), known)));
    }
  }
}

std::string textAt(const Json& object, const std::string& key, bool required) {
  if (!object.contains(key) && !required) {
    return {};
  }
  if (!object.contains(key) || !object.at(key).is_string()) {
    throw Error(std::format("'{}' must be given as text in quotes", key));
  }
  return object.at(key);
}

Value toValue(const std::string& name, const Json& json) {
  if (json.is_null()) {
    return {};
  }
  if (json.is_boolean()) {
    return json.get<bool>();
  }
  if (json.is_number()) {
    const bool whole = json.is_number_integer() && std::abs(json.get<double>()) < 0x1p63;
    return whole ? Value(json.get<std::int64_t>()) : Value(json.get<double>());
  }
  if (json.is_string()) {
    return json.get<std::string>();
  }
  if (json.is_array() && std::ranges::all_of(json, &Json::is_number)) {
    return json.get<std::vector<double>>();
  }
  throw Error(std::format("the parameter '{}' must be a number, a list of numbers, text, true or false", name));
}

Json toJson(const Value& value) {
  return std::visit(
      []<class T>(const T& held) -> Json {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return nullptr;
        } else {
          return held;
        }
      },
      value);
}

std::string viewOf(const Json& object) { return object.contains("view") ? object.at("view").dump() : ""; }

Node parseNode(const std::string& name, const Json& json) {
  if (name.empty()) {
    throw Error("a node needs a name");
  }
  requireObject(json, "it");
  requireKnownKeys(json, {"filter", "inputs", "parameters", "bypass", "view"});
  Node node{.name = name, .filter = textAt(json, "filter", true), .view = viewOf(json)};
  const Json bypass = json.value("bypass", Json(false));
  if (!bypass.is_boolean()) {
    throw Error("'bypass' must be true or false");
  }
  node.bypassed = bypass;
  const Json parameters = json.value("parameters", Json::object());
  requireObject(parameters, "'parameters'");
  for (const auto& entry : parameters.items()) {
    node.parameters[entry.key()] = toValue(entry.key(), entry.value());
  }
  const Json inputs = json.value("inputs", Json::object());
  requireObject(inputs, "'inputs'");
  for (const auto& entry : inputs.items()) {
    node.inputs[entry.key()] = Address::parse(textAt(inputs, entry.key(), true));
  }
  return node;
}

}  // namespace

Pipeline parsePipeline(std::string_view json) {
  const Json root = parseStrictly(json);
  requireObject(root, "a pipeline");
  const Json format = root.value("format", Json());
  if (format != pipelineFormat) {
    throw Error(format.is_number() && format > pipelineFormat
                    ? std::format("its format is {}, and this Voxloom reads up to {}; upgrade Voxloom", format.dump(),
                                  pipelineFormat)
                    : std::format("it must say \"format\": {}, with no quotes around the number", pipelineFormat));
  }
  requireKnownKeys(root, {"format", "title", "description", "nodes", "view"});
  Pipeline pipeline{
      .title = textAt(root, "title", false), .description = textAt(root, "description", false), .view = viewOf(root)};
  const Json nodes = root.value("nodes", Json());
  requireObject(nodes, "'nodes'");
  for (const auto& entry : nodes.items()) {
    try {
      pipeline.nodes.push_back(parseNode(entry.key(), entry.value()));
    } catch (const Error& error) {
      throw Error(std::format("node '{}': {}", entry.key(), error.what()));
    }
  }
  return pipeline;
}

std::string formatPipeline(const Pipeline& pipeline) {
  const auto addView = [](Json& object, const std::string& view) {
    if (!view.empty()) {
      object["view"] = Json::parse(view);
    }
  };
  Json root{{"format", pipelineFormat}};
  for (const auto& [key, text] : {std::pair{"title", pipeline.title}, {"description", pipeline.description}}) {
    if (!text.empty()) {
      root[key] = text;
    }
  }
  Json& nodes = root["nodes"] = Json::object();
  for (const Node& node : pipeline.nodes) {
    Json& json = nodes[node.name] = {{"filter", node.filter}};
    for (const auto& [port, source] : node.inputs) {
      json["inputs"][port] = source.text();
    }
    for (const auto& [name, value] : node.parameters) {
      json["parameters"][name] = toJson(value);
    }
    if (node.bypassed) {
      json["bypass"] = true;
    }
    addView(json, node.view);
  }
  addView(root, pipeline.view);
  try {
    return root.dump(2) + "\n";
  } catch (const Json::type_error&) {
    throw Error("a name or a path in the pipeline is not UTF-8");
  }
}

Pipeline loadPipeline(const std::filesystem::path& path) {
  try {
    Pipeline pipeline = parsePipeline(readTextFile(path, mostBytes));
    pipeline.folder = path.parent_path();
    return pipeline;
  } catch (const std::exception& error) {
    throw Error(std::format("cannot read {}: {}", path.string(), error.what()));
  }
}

}  // namespace voxloom
