// Edits to well-formed XML that leave every other byte of it alone.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kinegraph {

class XmlText {
 public:
  struct Attribute {
    std::string name, value;             // as written
    std::size_t begin, valueBegin, end;  // with the space before it, and its last quote
  };
  struct Tag {
    std::string name;
    int line, parent;  // the root's parent is negative
    std::size_t begin, attributesEnd, contentBegin;
    std::size_t contentEnd, end;  // an empty tag has all three alike
    std::vector<Attribute> attributes;

    bool isEmpty() const { return contentBegin == end; }
    const Attribute* find(const std::string& attribute) const;
  };

  explicit XmlText(std::string text);

  /// In the order of the text, which edits do not change.
  const std::vector<Tag>& tags() const { return tags_; }

  /// A later edit of the same thing replaces an earlier one.
  void set(const Tag& tag, const std::string& attribute, const std::string& value);
  void erase(const Tag& tag, const std::string& attribute);
  void rename(const Tag& tag, const std::string& name);
  void replace(const Tag& tag, const std::string& xml);
  void setFirstChild(const Tag& tag, const std::string& xml);
  void setLastChild(const Tag& tag, const std::string& xml);

  bool edited() const { return !edits_.empty(); }
  std::string text() const { return render(0, text_.size()); }
  std::string contentOf(const Tag& tag) const { return render(tag.contentBegin, tag.contentEnd); }

 private:
  struct Edit {
    std::size_t begin, end;
    std::string subject, text;
  };

  void edit(Edit next);
  std::string render(std::size_t begin, std::size_t end) const;
  std::size_t readTag(std::size_t at, int line, int parent);
  std::string newLineIn(const Tag& tag) const;

  std::string text_;
  std::vector<Tag> tags_;
  std::vector<Edit> edits_;
};

}  // namespace kinegraph
