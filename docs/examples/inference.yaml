# For a client.py beside this file that prints a line for each request, and then a total:
#   request 17: 23.4 ms
#   412.5 requests/s
name: inference
purpose: Our service's latency under load
parameters:
  url: {type: text, default: 'http://localhost:8000'}
  requests: {type: integer, default: 2000, quick: 100}
command: [python3, -u, '{folder}/client.py', --url, '{url}', --requests, '{requests}']
metrics:
  requests_per_second: {unit: 1/s, better: higher, regex: '([\d.]+) requests/s'}
  latency_p50: {unit: s, better: lower, regex: '([\d.]+) ms$', scale: 0.001, take: p50}
  latency_p99: {unit: s, better: lower, regex: '([\d.]+) ms$', scale: 0.001, take: p99}
headline: [requests_per_second, latency_p99]
