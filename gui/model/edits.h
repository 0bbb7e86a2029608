#pragma once

// Every change to a project's graph, as plain functions. They throw an Error that says why, before changing anything
// that matters.

#include <set>

#include "framework/plugin/registry.h"
#include "gui/render/scene.h"

namespace voxloom::gui {

using Names = std::set<std::string>;

/// Null if its plugin is missing, or there is no such node.
const FilterSpec* filterOf(const Registry& registry, const Pipeline& pipeline, const std::string& node);
/// Null unless the node's filter declares such a port.
const InputPort* inputAt(const Registry& registry, const Pipeline& pipeline, const Address& input);
const OutputPort* outputAt(const Registry& registry, const Pipeline& pipeline, const Address& output);
bool hasNode(const Pipeline& pipeline, const std::string& name);
/// The node and all that feed it, each after its sources. Links that form a circle or lead nowhere are passed over.
std::vector<std::string> lineage(const Pipeline& pipeline, const std::string& node);
/// The inputs that an output feeds.
std::vector<Address> consumersOf(const Pipeline& pipeline, const Address& output);

/// These return the new node's name.
std::string addNode(Pipeline& pipeline, const std::string& filter, const std::string& name = "");
std::string addFile(Project& project, const std::filesystem::path& file);

/// Gives the output a visible layer, on top.
void show(Project& project, const Address& output);

/// `type` is what the output really gives, which for a file is known only once it has been read.
std::optional<std::string> whyNotLink(const Registry& registry, const Pipeline& pipeline, const Address& output,
                                      std::string_view type, const Address& input);
void link(const Registry& registry, Pipeline& pipeline, const Address& output, const Address& input);

/// Links a new node to what a user who had `source` selected most likely means. `typeOf` is as for whyNotLink.
void attach(const Registry& registry, Project& project, const std::string& node, const std::string& source,
            const std::function<std::string(const Address&)>& typeOf);

void removeNodes(Project& project, const Names& names);
void rename(Project& project, const std::string& from, const std::string& to);
/// The default is not stored.
void setParameter(Node& node, const ParameterSpec& parameter, const Value& value);
/// All that `from` fed, and its layer, get `to` in its place.
void reroute(Project& project, const Address& from, const Address& to);

/// A pipeline file of these nodes alone.
std::string copyNodes(const Registry& registry, const Pipeline& pipeline, const Names& names);
Names pasteNodes(Pipeline& pipeline, std::string_view text);

/// The same pipeline for a file in another folder. Files inside that folder, and paths that were relative, are
/// relative to it. With an empty folder all are absolute.
Pipeline movedTo(const Registry& registry, Pipeline pipeline, const std::filesystem::path& folder);

/// What a pipeline without views shows: what it saves, or else its last results.
std::vector<Layer> defaultLayers(const Registry& registry, const Pipeline& pipeline);

}  // namespace voxloom::gui
