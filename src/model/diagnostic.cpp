#include "model/diagnostic.hpp"

#include <algorithm>

namespace wattmark {

Diagnostic Diagnostic::about(std::vector<std::string> whom) const {
  Diagnostic copy = *this;
  copy.subjects = std::move(whom);
  return copy;
}

Diagnostic Diagnostic::with(Named<double> figures) const {
  Diagnostic copy = *this;
  copy.numbers = std::move(figures);
  return copy;
}

Diagnostic Diagnostic::as(Severity other) const {
  Diagnostic copy = *this;
  copy.severity = other;
  return copy;
}

const Diagnostic* find(const Diagnostics& all, const DiagnosticKind& kind) {
  const auto found = std::ranges::find(all, kind.code, &Diagnostic::code);
  return found != all.end() ? &*found : nullptr;
}

DiagnosticKind kind_of_code(std::string_view code) {
  const auto* found = std::ranges::find(code::kAll, code, &DiagnosticKind::code);
  return found != code::kAll.end() ? *found : DiagnosticKind{code, Severity::note};
}

}  // namespace wattmark
