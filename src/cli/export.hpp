// Export while a run goes on.
#pragma once

#include "cli/settings.hpp"
#include "exports/influx.hpp"
#include "measure/followers.hpp"

namespace wattmark {

std::vector<Option> with_export_options(std::vector<Option> options);

/// Throws on a bad URL, which it never repeats.
InfluxServer influx_server_from(const Settings& settings, const std::string& url);

Follower influx_follower(const InfluxServer& server, bool as_iris);

/// One for each destination in the settings. Throws if one plainly cannot be written.
std::vector<Follower> export_followers(const Settings& settings);

/// Overwrites any password or query in the URL after --influx, so that ps does not show it.
void hide_secrets_in_arguments(int count, char** words);

}  // namespace wattmark
