#include "sim/mjcf/node.hpp"

#include <utility>

namespace kinegraph::mjcf {

void Place::fail(const std::string& message) const { throw InputError(location(), message); }

const Attribute* Node::find(std::string_view name) const {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

const Place& Node::placeOf(std::string_view name) const {
  const Attribute* attribute = find(name);
  return attribute != nullptr ? attribute->place : place;
}

std::string Node::label() const { return text("name").empty() ? tag : tag + " " + inQuotes(text("name")); }

void Node::fail(const std::string& message) const { place.fail(label() + ": " + message); }

void Node::failAt(std::string_view attribute, const std::string& message) const {
  placeOf(attribute).fail(label() + ": " + message);
}

const std::string& Node::text(std::string_view name) const {
  static const std::string none;
  const Attribute* attribute = find(name);
  return attribute != nullptr ? attribute->text : none;
}

const std::vector<double>& Node::numbers(std::string_view name) const {
  static const std::vector<double> none;
  const Attribute* attribute = find(name);
  return attribute != nullptr ? attribute->numbers : none;
}

void Node::read(std::string_view name, Vec3d& vector) const {
  const auto values = get(name, std::array{vector.x, vector.y, vector.z});
  vector = Vec3d::load(values.data());
}

void Node::set(Attribute attribute) {
  erase(attribute.name);
  attributes.push_back(std::move(attribute));
}

void Node::setNumbers(std::string_view name, std::vector<double> values) {
  set({.name = std::string(name), .place = place, .numbers = std::move(values)});
}

void Node::erase(std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  if (found != attributes.end()) attributes.erase(found);
}

void Warnings::add(const Place& place, const std::string& message) {
  constexpr size_t kMostWarnings = 100;
  if (const auto found = std::ranges::find(entries_, message, &Entry::message); found != entries_.end()) {
    ++found->count;
  } else if (entries_.size() < kMostWarnings) {
    entries_.push_back({place, message});
  } else {
    ++leftOut_;
  }
}

std::vector<std::string> Warnings::lines() const {
  std::vector<std::string> lines;
  for (const Entry& entry : entries_) {
    const std::string tally = entry.count > 1 ? " (" + std::to_string(entry.count) + " times)" : "";
    lines.push_back(located(entry.place.location(), entry.message + tally));
  }
  if (leftOut_ > 0) lines.push_back(std::to_string(leftOut_) + " more warnings are left out");
  return lines;
}

std::string inQuotes(std::string_view text) {
  constexpr size_t kLongest = 120;
  return "'" + std::string(text.substr(0, kLongest)) + (text.size() > kLongest ? "...'" : "'");
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const size_t end = text.find_first_of(separators, start);
    parts.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return parts;
}

}  // namespace kinegraph::mjcf
