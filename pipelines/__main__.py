from pipelines.loop import COMPILED, compile_pipeline

compile_pipeline(COMPILED)
