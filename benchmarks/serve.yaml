name: serve
purpose: An LLM server's latency, throughput and energy under load
duration: a few minutes
install: scripts/build makes it, beside wattmark
precision: fp16
step: llm-server
parameters:
  url: {type: text, optional: true, affects_work: false, help: "The server's root, such as http://127.0.0.1:8000"}
  model: {type: text, optional: true, help: "A GGUF file for llama-server; with url, the model's name"}
  server_command: {type: text, optional: true, affects_work: false, help: Starts your own server}
  server_options: {type: text, optional: true, affects_work: false, help: More arguments for llama-server}
  location: {type: choice, choices: [auto, here, elsewhere], default: auto, affects_work: false}
  api: {type: choice, choices: [chat, completions], default: chat}
  concurrency: {type: integer, optional: true, help: 'Requests at once; 8 if there is no rate'}
  rate: {type: number, optional: true, help: 'Requests a second, at random times'}
  requests: {type: integer, optional: true, help: 'In a trial; by default, enough for a steady load'}
  prompt_tokens: {type: integer, default: 512, quick: 64}
  output_tokens: {type: integer, default: 128, quick: 16}
  prompts: {type: file, optional: true, affects_work: false, help: 'Your own, as JSON Lines'}
  ignore_eos: {type: boolean, default: true, help: Ask for replies of full length}
  seed: {type: count, optional: true, affects_work: false, help: 'For prompts and times; by default, a new one'}
  ttft_limit: {type: time, optional: true, help: 'For the first token, such as 500ms'}
  tpot_limit: {type: time, optional: true, help: 'For each later token, such as 50ms'}
  stall_timeout: {type: duration, default: 60s, affects_work: false, help: How long the server may give no token}
command: ['{bin}/wattmark-serve', '--model={model}', '--api={api}', '--concurrency={concurrency}', '--rate={rate}',
          '--requests={requests}', '--prompt-tokens={prompt_tokens}', '--output-tokens={output_tokens}',
          '--prompts={prompts}', '--ignore-eos={ignore_eos}', '--seed={seed}', '--ttft-limit={ttft_limit}',
          '--tpot-limit={tpot_limit}', '--stall-timeout={stall_timeout}']
reader: wattmark-serve
efficiency:
  energy_per_output_token: {energy_per: steady_output_throughput, phase: steady, unit: J/token}
  energy_per_total_token: {energy_per: steady_total_throughput, phase: steady, unit: J/token}
  energy_per_request: {energy_per: steady_request_throughput, phase: steady, unit: J}
trials: {most: 5, budget: 3m}
timeout: 6h
