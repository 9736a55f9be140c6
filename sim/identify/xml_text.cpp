#include "sim/identify/xml_text.hpp"

#include <algorithm>

namespace kinegraph {
namespace {

constexpr const char* kXmlSpace = " \t\n\r";

std::string escapedForXml(const std::string& value) {
  std::string text;
  for (const char c : value)
    text += c == '&'    ? "&amp;"
            : c == '<'  ? "&lt;"
            : c == '"'  ? "&quot;"
            : c == '\'' ? "&apos;"
                        : std::string(1, c);
  return text;
}

}  // namespace

const XmlText::Attribute* XmlText::Tag::find(const std::string& attribute) const {
  const auto found = std::ranges::find(attributes, attribute, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

XmlText::XmlText(std::string text) : text_(std::move(text)) {
  const auto past = [&](const std::string& mark, size_t from) {
    return std::min(text_.find(mark, from), text_.size()) + mark.size();
  };
  int open = -1, line = 1;
  for (size_t counted = 0, at = 0; (at = text_.find('<', at)) != std::string::npos;) {
    const std::string_view rest = std::string_view(text_).substr(at);
    if (rest.starts_with("<!") || rest.starts_with("<?")) {
      at = past(rest.starts_with("<!--") ? "-->" : rest.starts_with("<![CDATA[") ? "]]>" : ">", at + 2);
    } else if (rest.starts_with("</")) {
      if (open < 0) break;
      tags_[open].contentEnd = at;
      at = tags_[open].end = past(">", at);
      open = tags_[open].parent;
    } else {
      line += static_cast<int>(std::count(text_.data() + counted, text_.data() + at, '\n'));
      counted = at;
      at = readTag(at, line, open);
      if (text_[at - 2] != '/') open = static_cast<int>(tags_.size()) - 1;
    }
  }
}

size_t XmlText::readTag(size_t at, int line, int parent) {
  const size_t start = text_.find_first_not_of(kXmlSpace, at + 1);
  size_t end = text_.find_first_of(" \t\n\r/>", start);
  Tag& tag = tags_.emplace_back(Tag{text_.substr(start, end - start), line, parent, at});
  for (;;) {
    const size_t name = text_.find_first_not_of(kXmlSpace, end);
    if (text_.at(name) == '/' || text_[name] == '>') break;
    const size_t quote = text_.find_first_of("\"'", name), last = text_.find(text_.at(quote), quote + 1);
    tag.attributes.push_back({text_.substr(name, text_.find_first_of(" \t\n\r=", name) - name),
                              text_.substr(quote + 1, last - quote - 1), end, quote + 1, last + 1});
    end = last + 1;
  }
  tag.attributesEnd = end;
  return tag.contentBegin = tag.contentEnd = tag.end = text_.find('>', end) + 1;
}

void XmlText::edit(Edit next) {
  std::erase_if(edits_, [&](const Edit& it) { return it.subject == next.subject; });
  edits_.push_back(std::move(next));
}

void XmlText::set(const Tag& tag, const std::string& attribute, const std::string& value) {
  const std::string subject = std::to_string(tag.begin) + " " + attribute;
  if (const Attribute* own = tag.find(attribute))
    return edit({own->valueBegin, own->end - 1, subject, escapedForXml(value)});
  edit(
      {tag.attributesEnd, tag.attributesEnd, subject, " " + attribute + "=\"" + escapedForXml(value) + "\""});
}

void XmlText::erase(const Tag& tag, const std::string& attribute) {
  const Attribute* own = tag.find(attribute);
  edit({own == nullptr ? tag.attributesEnd : own->begin, own == nullptr ? tag.attributesEnd : own->end,
        std::to_string(tag.begin) + " " + attribute, ""});
}

void XmlText::rename(const Tag& tag, const std::string& name) {
  const size_t start = text_.find(tag.name, tag.begin);
  edit({start, start + tag.name.size(), std::to_string(tag.begin) + "<", name});
  if (!tag.isEmpty()) edit({tag.contentEnd, tag.end, std::to_string(tag.begin) + "</", "</" + name + ">"});
}

void XmlText::replace(const Tag& tag, const std::string& xml) {
  edit({tag.begin, tag.end, std::to_string(tag.begin), xml});
}

/// A line break and the indentation of the tag's children; nothing if they share its line.
std::string XmlText::newLineIn(const Tag& tag) const {
  const size_t child = text_.find('<', tag.contentBegin), lineEnd = text_.rfind('\n', child);
  if (lineEnd == std::string::npos || lineEnd < tag.contentBegin) return "";
  return text_.substr(lineEnd, text_.find_first_not_of(" \t", lineEnd + 1) - lineEnd);
}

void XmlText::setFirstChild(const Tag& tag, const std::string& xml) {
  const std::string subject = std::to_string(tag.begin) + ">";
  if (tag.isEmpty()) return edit({tag.end - 2, tag.end, subject, ">" + xml + "</" + tag.name + ">"});
  edit({tag.contentBegin, tag.contentBegin, subject, newLineIn(tag) + xml});
}

void XmlText::setLastChild(const Tag& tag, const std::string& xml) {
  const size_t end = text_.find_last_not_of(kXmlSpace, tag.contentEnd - 1) + 1;
  edit({end, end, std::to_string(tag.begin) + ">>", newLineIn(tag) + xml});
}

std::string XmlText::render(size_t begin, size_t end) const {
  std::vector<Edit> edits = edits_;
  std::ranges::stable_sort(edits, {}, [](const Edit& it) { return std::pair(it.begin, it.end); });
  std::string text;
  for (const Edit& it : edits) {
    if (it.begin < begin || it.end > end) continue;
    text += text_.substr(begin, it.begin - begin) + it.text;
    begin = it.end;
  }
  return text + text_.substr(begin, end - begin);
}

}  // namespace kinegraph
