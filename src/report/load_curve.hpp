// The table and the charts of a sweep over a server's load.
#pragma once

#include "model/sweep.hpp"
#include "report/document.hpp"

namespace wattmark {

/// From the lowest load to the highest.
Table load_table(const SettingRanking& ranking, const LoadCurve& curve, const Style& style);

Paragraph limits_paragraph(const LoadCurve& curve);

/// Each latency against the energy of a token, or against throughput if that is not known.
void add_load_plots(const SettingRanking& ranking, const LoadCurve& curve, Document& page);

}  // namespace wattmark
