// Export while a run goes on.
#pragma once

#include "cli/settings.hpp"
#include "exports/influx.hpp"
#include "run/followers.hpp"

namespace wattmark {

/// Throws on a bad URL, without quoting it, since it may contain a password.
InfluxServer influx_server_from(const Settings& settings, const std::string& url);

Follower influx_follower(const InfluxServer& server, bool as_iris);

/// One for each destination in the settings. Throws if one clearly cannot be written.
std::vector<Follower> export_followers(const Settings& settings);

}  // namespace wattmark
