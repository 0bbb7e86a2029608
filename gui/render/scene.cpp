#include "gui/render/scene.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace voxloom::gui {
namespace {

using Json = nlohmann::ordered_json;
using Names = std::vector<std::string>;

Names namesOf(Contrast) { return {"automatic", "percentiles", "zscale", "full", "manual"}; }
Names namesOf(Scale) { return {"linear", "log", "sqrt", "asinh", "equalised"}; }
Names namesOf(Solid) { return {"automatic", "volume", "surface", "hidden"}; }
Names namesOf(View) { return {viewNames.begin(), viewNames.end()}; }
Names namesOf(Comparison) { return {"off", "side-by-side", "blink"}; }
Names namesOf(Display) { return {"intensity", "diverging", "mask", "labels", "colour", "fibres", "vectors", "heat"}; }

void eachField(Layer& layer, const auto& visit) {
  visit("visible", layer.visible);
  visit("opacity", layer.opacity);
  visit("display", layer.display);
  visit("colour-map", layer.colourMap);
  visit("contrast", layer.contrast);
  visit("window", layer.window);
  visit("scale", layer.scale);
  visit("hide-lowest", layer.hideLowest);
  visit("solid", layer.solid);
  visit("surface-level", layer.surfaceLevel);
  visit("transfer", layer.transfer);
}

void eachField(Navigation& navigation, const auto& visit) {
  visit("layout", navigation.view);
  visit("comparison", navigation.comparison);
  visit("crosshair", navigation.crosshair);
  visit("centre", navigation.centre);
  visit("zoom", navigation.zoom);
  visit("frame", navigation.frame);
  visit("item", navigation.item);
  visit("orbit", navigation.orbit);
  visit("zoom-3d", navigation.zoom3d);
  visit("annotations", navigation.annotations);
}

template <class T>
Json encode(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return namesOf(value).at(static_cast<std::size_t>(value));
  } else {
    return value;
  }
}

template <class T>
Json encode(const std::optional<T>& value) {
  return value ? encode(*value) : Json();
}

template <class T>
void decode(const Json& json, T& value) {
  if constexpr (std::is_enum_v<T>) {
    const Names names = namesOf(value);
    const auto found = std::ranges::find(names, json.get<std::string>());
    value = found == names.end() ? value : static_cast<T>(found - names.begin());
  } else {
    value = json.get<T>();
  }
}

template <class T>
void decode(const Json& json, std::optional<T>& value) {
  T held{};
  decode(json, held);
  value = held;
}

/// Only what differs from the defaults.
template <class Fields>
void write(Fields fields, Json& json) {
  Fields defaults;
  eachField(defaults, [&](const char* key, const auto& value) { json[key] = encode(value); });
  eachField(fields, [&](const char* key, const auto& value) {
    if (json[key] == encode(value)) {
      json.erase(key);
    } else {
      json[key] = encode(value);
    }
  });
}

template <class Fields>
Fields read(const Json& json) {
  Fields fields;
  eachField(fields, [&](const char* key, auto& value) {
    try {
      if (json.contains(key)) {
        decode(json.at(key), value);
      }
    } catch (const Json::exception&) {
      return;  // a view that was mistyped must not keep a pipeline from opening
    }
  });
  return fields;
}

Json objectIn(const std::string& view) {
  const Json json = view.empty() ? Json() : Json::parse(view);
  return json.is_object() ? json : Json::object();
}

}  // namespace

const Layer* Project::layer(const Address& source) const {
  const auto found = std::ranges::find(layers, source, &Layer::source);
  return found == layers.end() ? nullptr : &*found;
}

Layer* Project::layer(const Address& source) { return const_cast<Layer*>(std::as_const(*this).layer(source)); }

std::optional<std::vector<Layer>> layersOf(const Pipeline& pipeline) {
  const Json entries = objectIn(pipeline.view).value("layers", Json());
  if (!entries.is_array()) {
    return std::nullopt;
  }
  std::vector<Layer> layers;
  for (const Json& entry : entries) {
    const std::string source = entry.contains("source") && entry["source"].is_string() ? entry["source"] : "";
    const std::size_t dot = source.rfind('.');
    if (dot != std::string::npos && std::ranges::count(pipeline.nodes, source.substr(0, dot), &Node::name) > 0) {
      Layer& layer = layers.emplace_back(read<Layer>(entry));
      layer.source = {.node = source.substr(0, dot), .name = source.substr(dot + 1)};
      std::ranges::sort(layer.transfer);
    }
  }
  return layers;
}

Navigation navigationOf(const Pipeline& pipeline) {
  auto navigation = read<Navigation>(objectIn(pipeline.view));
  navigation.zoom = std::clamp(navigation.zoom, zoomLimits[0], zoomLimits[1]);
  navigation.zoom3d = std::clamp(navigation.zoom3d, zoomLimits[0], zoomLimits[1]);
  return navigation;
}

Pipeline withViews(const Project& project, const Navigation& navigation) {
  Json view = objectIn(project.pipeline.view);
  write(navigation, view);
  view["layers"] = Json::array();
  for (const Layer& layer : project.layers) {
    Json entry{{"source", layer.source.text()}};
    write(layer, entry);
    view["layers"].push_back(entry);
  }
  Pipeline pipeline = project.pipeline;
  pipeline.view = view.dump();
  return pipeline;
}

std::optional<Pair> positionOf(const Node& node) {
  const Json view = objectIn(node.view);
  const Json x = view.value("x", Json());
  const Json y = view.value("y", Json());
  constexpr double farthest = 1e6;
  const auto usable = [](const Json& value) { return value.is_number() && std::abs(value.get<double>()) < farthest; };
  return usable(x) && usable(y) ? std::optional(Pair{x.get<double>(), y.get<double>()}) : std::nullopt;
}

void place(Node& node, Pair position) {
  Json view = objectIn(node.view);
  view["x"] = std::lround(position[0]);
  view["y"] = std::lround(position[1]);
  node.view = view.dump();
}

}  // namespace voxloom::gui
