name: llm
purpose: A language model's prompt and generation speed
standard: true
duration: about 1 min
install: micromamba install -c conda-forge llama.cpp
precision: fp16
parameters:
  model: {type: file, help: A GGUF file}
  prompt_tokens: {type: integer, default: 512}
  generated_tokens: {type: integer, default: 512}
  repetitions: {type: integer, default: 3, quick: 1, help: Of each test within a trial}
  threads: {type: integer, default: cores}
  gpu_layers: {type: count, default: 999, help: Layers to put on the GPU}
command: [llama-bench, --model, '{model}', --n-prompt, '{prompt_tokens}', --n-gen, '{generated_tokens}',
          --repetitions, '{repetitions}', --threads, '{threads}', --n-gpu-layers, '{gpu_layers}',
          --output, jsonl, --progress]
reader: llama-bench
phases:
  prompt: {starts_at: '\d: prompt run 1/'}
  generation: {starts_at: '\d: generation run 1/'}
  other: {starts_at: '^\{|: starting$'}
efficiency:
  prompt_energy_per_token: {energy_per: 'pp{prompt_tokens}', phase: prompt, unit: J/token}
  generation_energy_per_token: {energy_per: 'tg{generated_tokens}', phase: generation, unit: J/token}
timeout: 30m
