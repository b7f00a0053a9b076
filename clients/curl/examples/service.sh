# shellcheck shell=bash
# The server itself.

curl "$S/health/live"
expect '.status == "live"'
curl "$S/health/ready"
expect '.status == "ready"'
curl "$S/v1/info"
expect '.features | index("flow")'
curl "$S/openapi.json"
expect '.paths["/v1/flow"]'
curl "$S/metrics"
expect_text sightd_requests_total

# The web page, and the JavaScript client that it uses.
curl "$S/"
expect_text '<title>sightd</title>'
curl "$S/web/sightd.js"
expect_text 'export class Client'
