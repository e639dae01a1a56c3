// A comparison and a gate's verdict, as documents.
#pragma once

#include "report/document.hpp"

namespace wattmark {

/// `is_page` puts the warnings under the verdict and adds the bars. On a terminal the warnings
/// come last, next to the prompt.
Document document_of(const Comparison& comparison, bool shows_all, bool is_page);

Document document_of(const GateResult& result);

}  // namespace wattmark
