// What `bench --list` and `bench --dry-run` print.
#pragma once

#include <string>
#include <vector>

#include "bench/invocation.hpp"
#include "present/style.hpp"

namespace wattmark {

std::string catalogue_text(const std::vector<Invocation>& all, const Style& style);
std::string commands_text(const std::vector<Invocation>& all);
std::string catalogue_json(const std::vector<Invocation>& all);

}  // namespace wattmark
