#include "formats/yaml_mapping.hpp"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include "model/error.hpp"
#include "text/lines.hpp"

namespace wattmark {
namespace {

// Aliases let a small file stand for an endless tree.
constexpr int kMaxYamlDepth = 8;
constexpr size_t kMaxYamlValues = 100000;

class Flattener {
 public:
  explicit Flattener(const std::string& file) : file_(file) {}

  void add_mapping(const YAML::Node& mapping, const std::string& prefix, int depth) {
    for (const auto& pair : mapping) {
      const YAML::Node& value = pair.second;
      YamlEntry entry{.key = prefix + pair.first.Scalar(),
                      .line = static_cast<size_t>(pair.first.Mark().line) + 1};
      count_ += 1 + value.size();
      if (depth > kMaxYamlDepth || count_ > kMaxYamlValues) {
        throw Error("{}:{}: too deeply nested, or too many values", file_, entry.line);
      }
      if (value.IsMap() && value.size() > 0) {
        add_mapping(value, entry.key + '.', depth + 1);
        continue;
      }
      if (value.IsScalar()) {
        entry.kind = value.Tag() == "!" ? YamlEntry::Kind::quoted : YamlEntry::Kind::plain;
        entry.values = {value.Scalar()};
      } else if (value.IsSequence()) {
        entry.kind = YamlEntry::Kind::list;
        for (const auto& item : value) {
          entry.values.push_back(item.Scalar());
          entry.has_nested_items = entry.has_nested_items || !item.IsScalar();
        }
      }
      entries.push_back(std::move(entry));
    }
  }

  std::vector<YamlEntry> entries;

 private:
  const std::string& file_;
  size_t count_ = 0;
};

/// The line whose tab made parsing fail, or 0.
size_t line_indented_with_tab(std::string_view text, size_t failed_at) {
  LineReader lines(bytes_of(text));
  while (const std::optional<std::string_view> line = lines.next()) {
    const size_t content = line->find_first_not_of(" \t");
    // The parser notices a tab on its line, or on the next.
    if (lines.number() + 1 < failed_at || content == std::string_view::npos) continue;
    if (lines.number() > failed_at) break;
    if (line->find('\t') < content) return lines.number();
  }
  return 0;
}

}  // namespace

std::vector<YamlEntry> read_yaml_mapping(std::string_view bytes, const std::string& file) {
  Flattener flattener(file);
  try {
    const YAML::Node document = YAML::Load(decode_text(bytes));
    if (!document.IsNull() && !document.IsMap()) {
      throw Error("{}:{}: expected lines of the form 'key: value'", file, document.Mark().line + 1);
    }
    flattener.add_mapping(document, "", 0);
  } catch (const YAML::DeepRecursion& error) {
    throw Error("{}:{}: too deeply nested", file, error.mark.line + 1);
  } catch (const YAML::Exception& error) {
    if (const size_t line = line_indented_with_tab(bytes, static_cast<size_t>(error.mark.line) + 1))
      throw Error("{}:{}: not valid YAML: it is indented with a tab. Use spaces", file, line);
    throw Error("{}:{}: not valid YAML: {}", file, error.mark.line + 1, error.msg);
  }
  return std::move(flattener.entries);
}

}  // namespace wattmark
