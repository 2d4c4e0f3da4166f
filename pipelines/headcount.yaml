# PIPELINE DEFINITION
# Name: headcount
# Description: Train a crowd counter on unlabelled photos.
# Inputs:
#    evaluation: str [Default: '']
#    fold: int [Default: 0.0]
#    frames: int [Default: 0.0]
#    gpu_count: str [Default: '0']
#    gpu_type: str [Default: 'nvidia.com/gpu']
#    images: str
#    init: str [Default: 'imagenet']
#    limit: int [Default: 0.0]
#    model_name: str [Default: 'headcount']
#    overrides: str [Default: '']
#    preset: str [Default: 'standard']
#    seed: int [Default: 0.0]
#    shards: int [Default: 2.0]
#    stages: int [Default: 3.0]
#    supervised: bool [Default: False]
components:
  comp-condition-1:
    dag:
      tasks:
        condition-2:
          componentRef:
            name: comp-condition-2
          dependentTasks:
          - stage-2
          inputs:
            artifacts:
              pipelinechannel--prepare-job:
                componentInputArtifact: pipelinechannel--prepare-job
            parameters:
              pipelinechannel--gpu_count:
                componentInputParameter: pipelinechannel--gpu_count
              pipelinechannel--gpu_type:
                componentInputParameter: pipelinechannel--gpu_type
              pipelinechannel--prepare-Output:
                componentInputParameter: pipelinechannel--prepare-Output
              pipelinechannel--stages:
                componentInputParameter: pipelinechannel--stages
          taskInfo:
            name: If three stages
          triggerPolicy:
            condition: int(inputs.parameter_values['pipelinechannel--stages']) >=
              3
        stage-2:
          cachingOptions: {}
          componentRef:
            name: comp-stage-2
          inputs:
            artifacts:
              job:
                componentInputArtifact: pipelinechannel--prepare-job
            parameters:
              gpu_count:
                componentInputParameter: pipelinechannel--gpu_count
              gpu_type:
                componentInputParameter: pipelinechannel--gpu_type
              shards:
                componentInputParameter: pipelinechannel--prepare-Output
          taskInfo:
            name: Stage 2
    inputDefinitions:
      artifacts:
        pipelinechannel--prepare-job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--gpu_count:
          parameterType: STRING
        pipelinechannel--gpu_type:
          parameterType: STRING
        pipelinechannel--prepare-Output:
          parameterType: LIST
        pipelinechannel--stages:
          parameterType: NUMBER_INTEGER
  comp-condition-2:
    dag:
      tasks:
        stage-3:
          cachingOptions: {}
          componentRef:
            name: comp-stage-3
          inputs:
            artifacts:
              job:
                componentInputArtifact: pipelinechannel--prepare-job
            parameters:
              gpu_count:
                componentInputParameter: pipelinechannel--gpu_count
              gpu_type:
                componentInputParameter: pipelinechannel--gpu_type
              shards:
                componentInputParameter: pipelinechannel--prepare-Output
          taskInfo:
            name: Stage 3
    inputDefinitions:
      artifacts:
        pipelinechannel--prepare-job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--gpu_count:
          parameterType: STRING
        pipelinechannel--gpu_type:
          parameterType: STRING
        pipelinechannel--prepare-Output:
          parameterType: LIST
        pipelinechannel--stages:
          parameterType: NUMBER_INTEGER
  comp-evaluate-1:
    executorLabel: exec-evaluate-1
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
      parameters:
        stage:
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      artifacts:
        metrics:
          artifactType:
            schemaTitle: system.Metrics
            schemaVersion: 0.0.1
        scores:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
  comp-evaluate-2:
    executorLabel: exec-evaluate-2
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
      parameters:
        stage:
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      artifacts:
        metrics:
          artifactType:
            schemaTitle: system.Metrics
            schemaVersion: 0.0.1
        scores:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
  comp-evaluate-3:
    executorLabel: exec-evaluate-3
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
      parameters:
        stage:
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      artifacts:
        metrics:
          artifactType:
            schemaTitle: system.Metrics
            schemaVersion: 0.0.1
        scores:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
  comp-for-loop-1:
    dag:
      outputs:
        parameters:
          pipelinechannel--label-1-Output:
            valueFromParameter:
              outputParameterKey: Output
              producerSubtask: label-1
      tasks:
        label-1:
          cachingOptions: {}
          componentRef:
            name: comp-label-1
          inputs:
            artifacts:
              job:
                componentInputArtifact: pipelinechannel--job
            parameters:
              accelerator_count:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
              gpu_count:
                componentInputParameter: pipelinechannel--gpu_count
              gpu_type:
                componentInputParameter: pipelinechannel--gpu_type
              pipelinechannel--gpu_count:
                componentInputParameter: pipelinechannel--gpu_count
              pipelinechannel--gpu_type:
                componentInputParameter: pipelinechannel--gpu_type
              shard:
                componentInputParameter: pipelinechannel--shards-loop-item
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: Find people
    inputDefinitions:
      artifacts:
        pipelinechannel--job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--gpu_count:
          parameterType: STRING
        pipelinechannel--gpu_type:
          parameterType: STRING
        pipelinechannel--shards:
          parameterType: LIST
        pipelinechannel--shards-loop-item:
          parameterType: STRING
    outputDefinitions:
      parameters:
        pipelinechannel--label-1-Output:
          parameterType: LIST
  comp-for-loop-1-2:
    dag:
      outputs:
        parameters:
          pipelinechannel--reprompt-2-Output:
            valueFromParameter:
              outputParameterKey: Output
              producerSubtask: reprompt-2
      tasks:
        reprompt-2:
          cachingOptions: {}
          componentRef:
            name: comp-reprompt-2
          inputs:
            artifacts:
              job:
                componentInputArtifact: pipelinechannel--job
            parameters:
              accelerator_count:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
              gpu_count:
                componentInputParameter: pipelinechannel--gpu_count
              gpu_type:
                componentInputParameter: pipelinechannel--gpu_type
              pipelinechannel--gpu_count:
                componentInputParameter: pipelinechannel--gpu_count
              pipelinechannel--gpu_type:
                componentInputParameter: pipelinechannel--gpu_type
              shard:
                componentInputParameter: pipelinechannel--shards-loop-item
              stage:
                runtimeValue:
                  constant: 2.0
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: Find more people
    inputDefinitions:
      artifacts:
        pipelinechannel--job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--gpu_count:
          parameterType: STRING
        pipelinechannel--gpu_type:
          parameterType: STRING
        pipelinechannel--shards:
          parameterType: LIST
        pipelinechannel--shards-loop-item:
          parameterType: STRING
    outputDefinitions:
      parameters:
        pipelinechannel--reprompt-2-Output:
          parameterType: LIST
  comp-for-loop-1-3:
    dag:
      outputs:
        parameters:
          pipelinechannel--reprompt-3-Output:
            valueFromParameter:
              outputParameterKey: Output
              producerSubtask: reprompt-3
      tasks:
        reprompt-3:
          cachingOptions: {}
          componentRef:
            name: comp-reprompt-3
          inputs:
            artifacts:
              job:
                componentInputArtifact: pipelinechannel--job
            parameters:
              accelerator_count:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
              gpu_count:
                componentInputParameter: pipelinechannel--gpu_count
              gpu_type:
                componentInputParameter: pipelinechannel--gpu_type
              pipelinechannel--gpu_count:
                componentInputParameter: pipelinechannel--gpu_count
              pipelinechannel--gpu_type:
                componentInputParameter: pipelinechannel--gpu_type
              shard:
                componentInputParameter: pipelinechannel--shards-loop-item
              stage:
                runtimeValue:
                  constant: 3.0
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: Find more people
    inputDefinitions:
      artifacts:
        pipelinechannel--job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--gpu_count:
          parameterType: STRING
        pipelinechannel--gpu_type:
          parameterType: STRING
        pipelinechannel--shards:
          parameterType: LIST
        pipelinechannel--shards-loop-item:
          parameterType: STRING
    outputDefinitions:
      parameters:
        pipelinechannel--reprompt-3-Output:
          parameterType: LIST
  comp-label-1:
    executorLabel: exec-label-1
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        gpu_count:
          parameterType: STRING
        gpu_type:
          parameterType: STRING
        shard:
          parameterType: STRING
    outputDefinitions:
      parameters:
        Output:
          parameterType: NUMBER_INTEGER
  comp-localize-1:
    executorLabel: exec-localize-1
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        labelled:
          parameterType: LIST
        stage:
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      artifacts:
        labels:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
  comp-localize-2:
    executorLabel: exec-localize-2
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        labelled:
          parameterType: LIST
        stage:
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      artifacts:
        labels:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
  comp-localize-3:
    executorLabel: exec-localize-3
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        labelled:
          parameterType: LIST
        stage:
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      artifacts:
        labels:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
  comp-prepare:
    executorLabel: exec-prepare
    inputDefinitions:
      parameters:
        evaluation:
          parameterType: STRING
        fold:
          parameterType: NUMBER_INTEGER
        frames:
          parameterType: NUMBER_INTEGER
        gpu_count:
          parameterType: STRING
        gpu_type:
          parameterType: STRING
        images:
          parameterType: STRING
        init:
          parameterType: STRING
        limit:
          parameterType: NUMBER_INTEGER
        model_name:
          parameterType: STRING
        overrides:
          parameterType: STRING
        preset:
          parameterType: STRING
        seed:
          parameterType: NUMBER_INTEGER
        shards:
          parameterType: NUMBER_INTEGER
        stages:
          parameterType: NUMBER_INTEGER
        supervised:
          parameterType: BOOLEAN
    outputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: LIST
  comp-register-1:
    executorLabel: exec-register-1
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        scores:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
    outputDefinitions:
      artifacts:
        report:
          artifactType:
            schemaTitle: system.HTML
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: STRING
  comp-register-2:
    executorLabel: exec-register-2
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        scores:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
    outputDefinitions:
      artifacts:
        report:
          artifactType:
            schemaTitle: system.HTML
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: STRING
  comp-register-3:
    executorLabel: exec-register-3
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        scores:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
    outputDefinitions:
      artifacts:
        report:
          artifactType:
            schemaTitle: system.HTML
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: STRING
  comp-reprompt-2:
    executorLabel: exec-reprompt-2
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        gpu_count:
          parameterType: STRING
        gpu_type:
          parameterType: STRING
        shard:
          parameterType: STRING
        stage:
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      parameters:
        Output:
          parameterType: NUMBER_INTEGER
  comp-reprompt-3:
    executorLabel: exec-reprompt-3
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        gpu_count:
          parameterType: STRING
        gpu_type:
          parameterType: STRING
        shard:
          parameterType: STRING
        stage:
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      parameters:
        Output:
          parameterType: NUMBER_INTEGER
  comp-stage-1:
    dag:
      outputs:
        parameters:
          Output:
            valueFromParameter:
              outputParameterKey: Output
              producerSubtask: register-1
      tasks:
        evaluate-1:
          cachingOptions: {}
          componentRef:
            name: comp-evaluate-1
          dependentTasks:
          - train-1
          inputs:
            artifacts:
              job:
                componentInputArtifact: job
              model:
                taskOutputArtifact:
                  outputArtifactKey: model
                  producerTask: train-1
            parameters:
              accelerator_count:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
              pipelinechannel--gpu_count:
                componentInputParameter: gpu_count
              pipelinechannel--gpu_type:
                componentInputParameter: gpu_type
              stage:
                runtimeValue:
                  constant: 1.0
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: Evaluate
        for-loop-1:
          componentRef:
            name: comp-for-loop-1
          inputs:
            artifacts:
              pipelinechannel--job:
                componentInputArtifact: job
            parameters:
              pipelinechannel--gpu_count:
                componentInputParameter: gpu_count
              pipelinechannel--gpu_type:
                componentInputParameter: gpu_type
              pipelinechannel--shards:
                componentInputParameter: shards
          parameterIterator:
            itemInput: pipelinechannel--shards-loop-item
            items:
              inputParameter: pipelinechannel--shards
          taskInfo:
            name: Label each shard
        localize-1:
          cachingOptions: {}
          componentRef:
            name: comp-localize-1
          dependentTasks:
          - for-loop-1
          inputs:
            artifacts:
              job:
                componentInputArtifact: job
            parameters:
              labelled:
                taskOutputParameter:
                  outputParameterKey: pipelinechannel--label-1-Output
                  producerTask: for-loop-1
              stage:
                runtimeValue:
                  constant: 1.0
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: Locate heads
        register-1:
          cachingOptions: {}
          componentRef:
            name: comp-register-1
          dependentTasks:
          - evaluate-1
          inputs:
            artifacts:
              job:
                componentInputArtifact: job
              scores:
                taskOutputArtifact:
                  outputArtifactKey: scores
                  producerTask: evaluate-1
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: Register and report
        train-1:
          cachingOptions: {}
          componentRef:
            name: comp-train-1
          dependentTasks:
          - localize-1
          inputs:
            artifacts:
              job:
                componentInputArtifact: job
              labels:
                taskOutputArtifact:
                  outputArtifactKey: labels
                  producerTask: localize-1
            parameters:
              accelerator_count:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
              pipelinechannel--gpu_count:
                componentInputParameter: gpu_count
              pipelinechannel--gpu_type:
                componentInputParameter: gpu_type
              stage:
                runtimeValue:
                  constant: 1.0
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: Train
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        gpu_count:
          parameterType: STRING
        gpu_type:
          parameterType: STRING
        shards:
          parameterType: LIST
    outputDefinitions:
      parameters:
        Output:
          parameterType: STRING
  comp-stage-2:
    dag:
      outputs:
        parameters:
          Output:
            valueFromParameter:
              outputParameterKey: Output
              producerSubtask: register-2
      tasks:
        evaluate-2:
          cachingOptions: {}
          componentRef:
            name: comp-evaluate-2
          dependentTasks:
          - train-2
          inputs:
            artifacts:
              job:
                componentInputArtifact: job
              model:
                taskOutputArtifact:
                  outputArtifactKey: model
                  producerTask: train-2
            parameters:
              accelerator_count:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
              pipelinechannel--gpu_count:
                componentInputParameter: gpu_count
              pipelinechannel--gpu_type:
                componentInputParameter: gpu_type
              stage:
                runtimeValue:
                  constant: 2.0
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: Evaluate
        for-loop-1:
          componentRef:
            name: comp-for-loop-1-2
          inputs:
            artifacts:
              pipelinechannel--job:
                componentInputArtifact: job
            parameters:
              pipelinechannel--gpu_count:
                componentInputParameter: gpu_count
              pipelinechannel--gpu_type:
                componentInputParameter: gpu_type
              pipelinechannel--shards:
                componentInputParameter: shards
          parameterIterator:
            itemInput: pipelinechannel--shards-loop-item
            items:
              inputParameter: pipelinechannel--shards
          taskInfo:
            name: Label each shard
        localize-2:
          cachingOptions: {}
          componentRef:
            name: comp-localize-2
          dependentTasks:
          - for-loop-1
          inputs:
            artifacts:
              job:
                componentInputArtifact: job
            parameters:
              labelled:
                taskOutputParameter:
                  outputParameterKey: pipelinechannel--reprompt-2-Output
                  producerTask: for-loop-1
              stage:
                runtimeValue:
                  constant: 2.0
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: Locate heads
        register-2:
          cachingOptions: {}
          componentRef:
            name: comp-register-2
          dependentTasks:
          - evaluate-2
          inputs:
            artifacts:
              job:
                componentInputArtifact: job
              scores:
                taskOutputArtifact:
                  outputArtifactKey: scores
                  producerTask: evaluate-2
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: Register and report
        train-2:
          cachingOptions: {}
          componentRef:
            name: comp-train-2
          dependentTasks:
          - localize-2
          inputs:
            artifacts:
              job:
                componentInputArtifact: job
              labels:
                taskOutputArtifact:
                  outputArtifactKey: labels
                  producerTask: localize-2
            parameters:
              accelerator_count:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
              pipelinechannel--gpu_count:
                componentInputParameter: gpu_count
              pipelinechannel--gpu_type:
                componentInputParameter: gpu_type
              stage:
                runtimeValue:
                  constant: 2.0
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: Train
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        gpu_count:
          parameterType: STRING
        gpu_type:
          parameterType: STRING
        shards:
          parameterType: LIST
    outputDefinitions:
      parameters:
        Output:
          parameterType: STRING
  comp-stage-3:
    dag:
      outputs:
        parameters:
          Output:
            valueFromParameter:
              outputParameterKey: Output
              producerSubtask: register-3
      tasks:
        evaluate-3:
          cachingOptions: {}
          componentRef:
            name: comp-evaluate-3
          dependentTasks:
          - train-3
          inputs:
            artifacts:
              job:
                componentInputArtifact: job
              model:
                taskOutputArtifact:
                  outputArtifactKey: model
                  producerTask: train-3
            parameters:
              accelerator_count:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
              pipelinechannel--gpu_count:
                componentInputParameter: gpu_count
              pipelinechannel--gpu_type:
                componentInputParameter: gpu_type
              stage:
                runtimeValue:
                  constant: 3.0
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: Evaluate
        for-loop-1:
          componentRef:
            name: comp-for-loop-1-3
          inputs:
            artifacts:
              pipelinechannel--job:
                componentInputArtifact: job
            parameters:
              pipelinechannel--gpu_count:
                componentInputParameter: gpu_count
              pipelinechannel--gpu_type:
                componentInputParameter: gpu_type
              pipelinechannel--shards:
                componentInputParameter: shards
          parameterIterator:
            itemInput: pipelinechannel--shards-loop-item
            items:
              inputParameter: pipelinechannel--shards
          taskInfo:
            name: Label each shard
        localize-3:
          cachingOptions: {}
          componentRef:
            name: comp-localize-3
          dependentTasks:
          - for-loop-1
          inputs:
            artifacts:
              job:
                componentInputArtifact: job
            parameters:
              labelled:
                taskOutputParameter:
                  outputParameterKey: pipelinechannel--reprompt-3-Output
                  producerTask: for-loop-1
              stage:
                runtimeValue:
                  constant: 3.0
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: Locate heads
        register-3:
          cachingOptions: {}
          componentRef:
            name: comp-register-3
          dependentTasks:
          - evaluate-3
          inputs:
            artifacts:
              job:
                componentInputArtifact: job
              scores:
                taskOutputArtifact:
                  outputArtifactKey: scores
                  producerTask: evaluate-3
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: Register and report
        train-3:
          cachingOptions: {}
          componentRef:
            name: comp-train-3
          dependentTasks:
          - localize-3
          inputs:
            artifacts:
              job:
                componentInputArtifact: job
              labels:
                taskOutputArtifact:
                  outputArtifactKey: labels
                  producerTask: localize-3
            parameters:
              accelerator_count:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
              accelerator_type:
                runtimeValue:
                  constant: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
              pipelinechannel--gpu_count:
                componentInputParameter: gpu_count
              pipelinechannel--gpu_type:
                componentInputParameter: gpu_type
              stage:
                runtimeValue:
                  constant: 3.0
          retryPolicy:
            backoffDuration: 10s
            backoffFactor: 2.0
            backoffMaxDuration: 2592000s
            maxRetryCount: 3
          taskInfo:
            name: Train
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        gpu_count:
          parameterType: STRING
        gpu_type:
          parameterType: STRING
        shards:
          parameterType: LIST
    outputDefinitions:
      parameters:
        Output:
          parameterType: STRING
  comp-train-1:
    executorLabel: exec-train-1
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        labels:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        stage:
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      artifacts:
        model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
  comp-train-2:
    executorLabel: exec-train-2
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        labels:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        stage:
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      artifacts:
        model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
  comp-train-3:
    executorLabel: exec-train-3
    inputDefinitions:
      artifacts:
        job:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        labels:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        stage:
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      artifacts:
        model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
deploymentSpec:
  executors:
    exec-evaluate-1:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - evaluate
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef evaluate(\n    job: Input[Dataset], stage: int, model: Input[Model],\
          \ scores: Output[Artifact], metrics: Output[Metrics]\n) -> None:\n    \"\
          \"\"Run the label-free checks, and score on the evaluation set if there\
          \ is one.\"\"\"\n    from headcount.kubeflow import pod\n    from headcount.steps.evaluate\
          \ import evaluate\n\n    with pod.step():\n        pod.write_report(evaluate(pod.read_job(job),\
          \ stage), scores, metrics)\n\n"
        env:
        - name: OMP_WAIT_POLICY
          value: PASSIVE
        image: headcount-worker:0.6.0
        resources:
          accelerator:
            resourceCount: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
          cpuRequest: 0.5
          memoryLimit: 17.179869184
          memoryRequest: 4.294967296
          resourceCpuRequest: 500m
          resourceMemoryLimit: 16Gi
          resourceMemoryRequest: 4Gi
    exec-evaluate-2:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - evaluate
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef evaluate(\n    job: Input[Dataset], stage: int, model: Input[Model],\
          \ scores: Output[Artifact], metrics: Output[Metrics]\n) -> None:\n    \"\
          \"\"Run the label-free checks, and score on the evaluation set if there\
          \ is one.\"\"\"\n    from headcount.kubeflow import pod\n    from headcount.steps.evaluate\
          \ import evaluate\n\n    with pod.step():\n        pod.write_report(evaluate(pod.read_job(job),\
          \ stage), scores, metrics)\n\n"
        env:
        - name: OMP_WAIT_POLICY
          value: PASSIVE
        image: headcount-worker:0.6.0
        resources:
          accelerator:
            resourceCount: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
          cpuRequest: 0.5
          memoryLimit: 17.179869184
          memoryRequest: 4.294967296
          resourceCpuRequest: 500m
          resourceMemoryLimit: 16Gi
          resourceMemoryRequest: 4Gi
    exec-evaluate-3:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - evaluate
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef evaluate(\n    job: Input[Dataset], stage: int, model: Input[Model],\
          \ scores: Output[Artifact], metrics: Output[Metrics]\n) -> None:\n    \"\
          \"\"Run the label-free checks, and score on the evaluation set if there\
          \ is one.\"\"\"\n    from headcount.kubeflow import pod\n    from headcount.steps.evaluate\
          \ import evaluate\n\n    with pod.step():\n        pod.write_report(evaluate(pod.read_job(job),\
          \ stage), scores, metrics)\n\n"
        env:
        - name: OMP_WAIT_POLICY
          value: PASSIVE
        image: headcount-worker:0.6.0
        resources:
          accelerator:
            resourceCount: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
          cpuRequest: 0.5
          memoryLimit: 17.179869184
          memoryRequest: 4.294967296
          resourceCpuRequest: 500m
          resourceMemoryLimit: 16Gi
          resourceMemoryRequest: 4Gi
    exec-label-1:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - label
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef label(job: Input[Dataset], shard: str, gpu_type: str, gpu_count:\
          \ str) -> int:\n    \"\"\"AdaSEEM on one shard. Returns how many photos\
          \ were not labelled already.\"\"\"\n    from headcount.kubeflow import pod\n\
          \    from headcount.steps.label import label\n    from headcount.steps.photo_set\
          \ import Shard\n\n    with pod.step():\n        pod.check_gpu(gpu_type,\
          \ gpu_count)\n        return label(pod.read_job(job), Shard.parse(shard))\n\
          \n"
        env:
        - name: OMP_WAIT_POLICY
          value: PASSIVE
        image: headcount-worker:0.6.0
        resources:
          accelerator:
            resourceCount: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
          cpuRequest: 0.5
          memoryLimit: 17.179869184
          memoryRequest: 4.294967296
          resourceCpuRequest: 500m
          resourceMemoryLimit: 16Gi
          resourceMemoryRequest: 4Gi
    exec-localize-1:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - localize
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef localize(job: Input[Dataset], stage: int, labelled: list[int],\
          \ labels: Output[Dataset]) -> None:\n    \"\"\"Find the head in every mask,\
          \ once all the shards are labelled.\"\"\"\n    from headcount.kubeflow import\
          \ pod\n    from headcount.steps.localize import localize\n\n    with pod.step():\n\
          \        pod.point_to(labels, localize(pod.read_job(job), stage), newly_labelled=sum(labelled))\n\
          \n"
        env:
        - name: OMP_WAIT_POLICY
          value: PASSIVE
        image: headcount-worker:0.6.0
        resources:
          cpuRequest: 0.25
          memoryLimit: 17.179869184
          memoryRequest: 2.147483648
          resourceCpuRequest: 250m
          resourceMemoryLimit: 16Gi
          resourceMemoryRequest: 2Gi
    exec-localize-2:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - localize
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef localize(job: Input[Dataset], stage: int, labelled: list[int],\
          \ labels: Output[Dataset]) -> None:\n    \"\"\"Find the head in every mask,\
          \ once all the shards are labelled.\"\"\"\n    from headcount.kubeflow import\
          \ pod\n    from headcount.steps.localize import localize\n\n    with pod.step():\n\
          \        pod.point_to(labels, localize(pod.read_job(job), stage), newly_labelled=sum(labelled))\n\
          \n"
        env:
        - name: OMP_WAIT_POLICY
          value: PASSIVE
        image: headcount-worker:0.6.0
        resources:
          cpuRequest: 0.25
          memoryLimit: 17.179869184
          memoryRequest: 2.147483648
          resourceCpuRequest: 250m
          resourceMemoryLimit: 16Gi
          resourceMemoryRequest: 2Gi
    exec-localize-3:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - localize
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef localize(job: Input[Dataset], stage: int, labelled: list[int],\
          \ labels: Output[Dataset]) -> None:\n    \"\"\"Find the head in every mask,\
          \ once all the shards are labelled.\"\"\"\n    from headcount.kubeflow import\
          \ pod\n    from headcount.steps.localize import localize\n\n    with pod.step():\n\
          \        pod.point_to(labels, localize(pod.read_job(job), stage), newly_labelled=sum(labelled))\n\
          \n"
        env:
        - name: OMP_WAIT_POLICY
          value: PASSIVE
        image: headcount-worker:0.6.0
        resources:
          cpuRequest: 0.25
          memoryLimit: 17.179869184
          memoryRequest: 2.147483648
          resourceCpuRequest: 250m
          resourceMemoryLimit: 16Gi
          resourceMemoryRequest: 2Gi
    exec-prepare:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - prepare
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - 'from headcount.kubeflow.prepare_component import prepare

          '
        env:
        - name: OMP_WAIT_POLICY
          value: PASSIVE
        image: headcount-worker:0.6.0
        resources:
          cpuRequest: 0.25
          memoryLimit: 17.179869184
          memoryRequest: 2.147483648
          resourceCpuRequest: 250m
          resourceMemoryLimit: 16Gi
          resourceMemoryRequest: 2Gi
    exec-register-1:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - register
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef register(job: Input[Dataset], scores: Input[Artifact], report:\
          \ Output[HTML]) -> str:\n    \"\"\"Record the stage in MLflow, and show\
          \ its report. Returns the version's URI.\"\"\"\n    from headcount.kubeflow\
          \ import pod\n\n    with pod.step():\n        return pod.register_stage(job,\
          \ scores, report)\n\n"
        env:
        - name: OMP_WAIT_POLICY
          value: PASSIVE
        image: headcount-worker:0.6.0
        resources:
          cpuRequest: 0.25
          memoryLimit: 17.179869184
          memoryRequest: 2.147483648
          resourceCpuRequest: 250m
          resourceMemoryLimit: 16Gi
          resourceMemoryRequest: 2Gi
    exec-register-2:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - register
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef register(job: Input[Dataset], scores: Input[Artifact], report:\
          \ Output[HTML]) -> str:\n    \"\"\"Record the stage in MLflow, and show\
          \ its report. Returns the version's URI.\"\"\"\n    from headcount.kubeflow\
          \ import pod\n\n    with pod.step():\n        return pod.register_stage(job,\
          \ scores, report)\n\n"
        env:
        - name: OMP_WAIT_POLICY
          value: PASSIVE
        image: headcount-worker:0.6.0
        resources:
          cpuRequest: 0.25
          memoryLimit: 17.179869184
          memoryRequest: 2.147483648
          resourceCpuRequest: 250m
          resourceMemoryLimit: 16Gi
          resourceMemoryRequest: 2Gi
    exec-register-3:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - register
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef register(job: Input[Dataset], scores: Input[Artifact], report:\
          \ Output[HTML]) -> str:\n    \"\"\"Record the stage in MLflow, and show\
          \ its report. Returns the version's URI.\"\"\"\n    from headcount.kubeflow\
          \ import pod\n\n    with pod.step():\n        return pod.register_stage(job,\
          \ scores, report)\n\n"
        env:
        - name: OMP_WAIT_POLICY
          value: PASSIVE
        image: headcount-worker:0.6.0
        resources:
          cpuRequest: 0.25
          memoryLimit: 17.179869184
          memoryRequest: 2.147483648
          resourceCpuRequest: 250m
          resourceMemoryLimit: 16Gi
          resourceMemoryRequest: 2Gi
    exec-reprompt-2:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - reprompt
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef reprompt(job: Input[Dataset], stage: int, shard: str, gpu_type:\
          \ str, gpu_count: str) -> int:\n    \"\"\"Prompt SAM with the last counter's\
          \ peaks, on one shard. Returns as `label` does.\"\"\"\n    from headcount.kubeflow\
          \ import pod\n    from headcount.steps.label import reprompt\n    from headcount.steps.photo_set\
          \ import Shard\n\n    with pod.step():\n        pod.check_gpu(gpu_type,\
          \ gpu_count)\n        return reprompt(pod.read_job(job), stage, Shard.parse(shard))\n\
          \n"
        env:
        - name: OMP_WAIT_POLICY
          value: PASSIVE
        image: headcount-worker:0.6.0
        resources:
          accelerator:
            resourceCount: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
          cpuRequest: 0.5
          memoryLimit: 17.179869184
          memoryRequest: 4.294967296
          resourceCpuRequest: 500m
          resourceMemoryLimit: 16Gi
          resourceMemoryRequest: 4Gi
    exec-reprompt-3:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - reprompt
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef reprompt(job: Input[Dataset], stage: int, shard: str, gpu_type:\
          \ str, gpu_count: str) -> int:\n    \"\"\"Prompt SAM with the last counter's\
          \ peaks, on one shard. Returns as `label` does.\"\"\"\n    from headcount.kubeflow\
          \ import pod\n    from headcount.steps.label import reprompt\n    from headcount.steps.photo_set\
          \ import Shard\n\n    with pod.step():\n        pod.check_gpu(gpu_type,\
          \ gpu_count)\n        return reprompt(pod.read_job(job), stage, Shard.parse(shard))\n\
          \n"
        env:
        - name: OMP_WAIT_POLICY
          value: PASSIVE
        image: headcount-worker:0.6.0
        resources:
          accelerator:
            resourceCount: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
          cpuRequest: 0.5
          memoryLimit: 17.179869184
          memoryRequest: 4.294967296
          resourceCpuRequest: 500m
          resourceMemoryLimit: 16Gi
          resourceMemoryRequest: 4Gi
    exec-train-1:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - train
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef train(job: Input[Dataset], stage: int, labels: Input[Dataset],\
          \ model: Output[Model]) -> None:\n    \"\"\"Train the stage's counter, from\
          \ its last checkpoint if there is one.\"\"\"\n    from headcount.kubeflow\
          \ import pod\n    from headcount.steps.train import train\n\n    with pod.step():\n\
          \        pod.point_to(model, train(pod.read_job(job), stage))\n\n"
        env:
        - name: OMP_WAIT_POLICY
          value: PASSIVE
        image: headcount-worker:0.6.0
        resources:
          accelerator:
            resourceCount: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
          cpuRequest: 0.5
          memoryLimit: 17.179869184
          memoryRequest: 4.294967296
          resourceCpuRequest: 500m
          resourceMemoryLimit: 16Gi
          resourceMemoryRequest: 4Gi
    exec-train-2:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - train
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef train(job: Input[Dataset], stage: int, labels: Input[Dataset],\
          \ model: Output[Model]) -> None:\n    \"\"\"Train the stage's counter, from\
          \ its last checkpoint if there is one.\"\"\"\n    from headcount.kubeflow\
          \ import pod\n    from headcount.steps.train import train\n\n    with pod.step():\n\
          \        pod.point_to(model, train(pod.read_job(job), stage))\n\n"
        env:
        - name: OMP_WAIT_POLICY
          value: PASSIVE
        image: headcount-worker:0.6.0
        resources:
          accelerator:
            resourceCount: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
          cpuRequest: 0.5
          memoryLimit: 17.179869184
          memoryRequest: 4.294967296
          resourceCpuRequest: 500m
          resourceMemoryLimit: 16Gi
          resourceMemoryRequest: 4Gi
    exec-train-3:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - train
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef train(job: Input[Dataset], stage: int, labels: Input[Dataset],\
          \ model: Output[Model]) -> None:\n    \"\"\"Train the stage's counter, from\
          \ its last checkpoint if there is one.\"\"\"\n    from headcount.kubeflow\
          \ import pod\n    from headcount.steps.train import train\n\n    with pod.step():\n\
          \        pod.point_to(model, train(pod.read_job(job), stage))\n\n"
        env:
        - name: OMP_WAIT_POLICY
          value: PASSIVE
        image: headcount-worker:0.6.0
        resources:
          accelerator:
            resourceCount: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
          cpuRequest: 0.5
          memoryLimit: 17.179869184
          memoryRequest: 4.294967296
          resourceCpuRequest: 500m
          resourceMemoryLimit: 16Gi
          resourceMemoryRequest: 4Gi
pipelineInfo:
  description: Train a crowd counter on unlabelled photos.
  name: headcount
root:
  dag:
    tasks:
      condition-1:
        componentRef:
          name: comp-condition-1
        dependentTasks:
        - prepare
        - stage-1
        inputs:
          artifacts:
            pipelinechannel--prepare-job:
              taskOutputArtifact:
                outputArtifactKey: job
                producerTask: prepare
          parameters:
            pipelinechannel--gpu_count:
              componentInputParameter: gpu_count
            pipelinechannel--gpu_type:
              componentInputParameter: gpu_type
            pipelinechannel--prepare-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: prepare
            pipelinechannel--stages:
              componentInputParameter: stages
        taskInfo:
          name: Stages 2 and 3
        triggerPolicy:
          condition: int(inputs.parameter_values['pipelinechannel--stages']) >= 2
      prepare:
        cachingOptions: {}
        componentRef:
          name: comp-prepare
        inputs:
          parameters:
            evaluation:
              componentInputParameter: evaluation
            fold:
              componentInputParameter: fold
            frames:
              componentInputParameter: frames
            gpu_count:
              componentInputParameter: gpu_count
            gpu_type:
              componentInputParameter: gpu_type
            images:
              componentInputParameter: images
            init:
              componentInputParameter: init
            limit:
              componentInputParameter: limit
            model_name:
              componentInputParameter: model_name
            overrides:
              componentInputParameter: overrides
            preset:
              componentInputParameter: preset
            seed:
              componentInputParameter: seed
            shards:
              componentInputParameter: shards
            stages:
              componentInputParameter: stages
            supervised:
              componentInputParameter: supervised
        retryPolicy:
          backoffDuration: 10s
          backoffFactor: 2.0
          backoffMaxDuration: 2592000s
          maxRetryCount: 1
        taskInfo:
          name: Check and list photos
      stage-1:
        cachingOptions: {}
        componentRef:
          name: comp-stage-1
        dependentTasks:
        - prepare
        inputs:
          artifacts:
            job:
              taskOutputArtifact:
                outputArtifactKey: job
                producerTask: prepare
          parameters:
            gpu_count:
              componentInputParameter: gpu_count
            gpu_type:
              componentInputParameter: gpu_type
            shards:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: prepare
        taskInfo:
          name: Stage 1
  inputDefinitions:
    parameters:
      evaluation:
        defaultValue: ''
        description: Annotated photos, as s3://bucket/prefix; used for scoring alone.
        isOptional: true
        parameterType: STRING
      fold:
        defaultValue: 0.0
        description: '1 to 5: score that fifth of the photos, and train on the rest.'
        isOptional: true
        parameterType: NUMBER_INTEGER
      frames:
        defaultValue: 0.0
        description: Frames to take from recordings; 200 by default, and 80 for lean
          and quick.
        isOptional: true
        parameterType: NUMBER_INTEGER
      gpu_count:
        defaultValue: '0'
        description: 'GPUs for a step that labels or trains: 0 or 1.'
        isOptional: true
        parameterType: STRING
      gpu_type:
        defaultValue: nvidia.com/gpu
        description: The GPU's resource name, such as nvidia.com/gpu.
        isOptional: true
        parameterType: STRING
      images:
        description: Photos, recordings or a site file, as s3://bucket/prefix.
        parameterType: STRING
      init:
        defaultValue: imagenet
        description: 'Starting weights: imagenet, starter, or a model such as models:/headcount@champion.'
        isOptional: true
        parameterType: STRING
      limit:
        defaultValue: 0.0
        description: Use only the first N photos, in natural order; all by default.
        isOptional: true
        parameterType: NUMBER_INTEGER
      model_name:
        defaultValue: headcount
        description: The model's name in the registry, of letters, digits, spaces
          and . _ -
        isOptional: true
        parameterType: STRING
      overrides:
        defaultValue: ''
        description: 'Settings as YAML or JSON, such as {training: {steps: 3000}}.'
        isOptional: true
        parameterType: STRING
      preset:
        defaultValue: standard
        description: lean, quick, standard or paper.
        isOptional: true
        parameterType: STRING
      seed:
        defaultValue: 0.0
        description: Seeds every random choice; 0 by default.
        isOptional: true
        parameterType: NUMBER_INTEGER
      shards:
        defaultValue: 2.0
        description: Pods that label at once, 1 to 32.
        isOptional: true
        parameterType: NUMBER_INTEGER
      stages:
        defaultValue: 3.0
        description: Stages of the loop, 1 to 3; 3 by default.
        isOptional: true
        parameterType: NUMBER_INTEGER
      supervised:
        defaultValue: false
        description: Train on the annotations among the photos.
        isOptional: true
        parameterType: BOOLEAN
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-evaluate-1:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 2Gi
            volumeName: shared-memory
          secretAsEnv:
          - keyToEnv:
            - envVar: HEADCOUNT_MLFLOW_UI
              secretKey: HEADCOUNT_MLFLOW_UI
            - envVar: HEADCOUNT_S3_ACCESS_KEY_ID
              secretKey: HEADCOUNT_S3_ACCESS_KEY_ID
            - envVar: HEADCOUNT_S3_ENDPOINT_URL
              secretKey: HEADCOUNT_S3_ENDPOINT_URL
            - envVar: HEADCOUNT_S3_REGION
              secretKey: HEADCOUNT_S3_REGION
            - envVar: HEADCOUNT_S3_SECRET_ACCESS_KEY
              secretKey: HEADCOUNT_S3_SECRET_ACCESS_KEY
            - envVar: HEADCOUNT_STORE
              secretKey: HEADCOUNT_STORE
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_URI
              secretKey: MLFLOW_TRACKING_URI
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            optional: false
            secretName: headcount
            secretNameParameter:
              runtimeValue:
                constant: headcount
        exec-evaluate-2:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 2Gi
            volumeName: shared-memory
          secretAsEnv:
          - keyToEnv:
            - envVar: HEADCOUNT_MLFLOW_UI
              secretKey: HEADCOUNT_MLFLOW_UI
            - envVar: HEADCOUNT_S3_ACCESS_KEY_ID
              secretKey: HEADCOUNT_S3_ACCESS_KEY_ID
            - envVar: HEADCOUNT_S3_ENDPOINT_URL
              secretKey: HEADCOUNT_S3_ENDPOINT_URL
            - envVar: HEADCOUNT_S3_REGION
              secretKey: HEADCOUNT_S3_REGION
            - envVar: HEADCOUNT_S3_SECRET_ACCESS_KEY
              secretKey: HEADCOUNT_S3_SECRET_ACCESS_KEY
            - envVar: HEADCOUNT_STORE
              secretKey: HEADCOUNT_STORE
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_URI
              secretKey: MLFLOW_TRACKING_URI
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            optional: false
            secretName: headcount
            secretNameParameter:
              runtimeValue:
                constant: headcount
        exec-evaluate-3:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 2Gi
            volumeName: shared-memory
          secretAsEnv:
          - keyToEnv:
            - envVar: HEADCOUNT_MLFLOW_UI
              secretKey: HEADCOUNT_MLFLOW_UI
            - envVar: HEADCOUNT_S3_ACCESS_KEY_ID
              secretKey: HEADCOUNT_S3_ACCESS_KEY_ID
            - envVar: HEADCOUNT_S3_ENDPOINT_URL
              secretKey: HEADCOUNT_S3_ENDPOINT_URL
            - envVar: HEADCOUNT_S3_REGION
              secretKey: HEADCOUNT_S3_REGION
            - envVar: HEADCOUNT_S3_SECRET_ACCESS_KEY
              secretKey: HEADCOUNT_S3_SECRET_ACCESS_KEY
            - envVar: HEADCOUNT_STORE
              secretKey: HEADCOUNT_STORE
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_URI
              secretKey: MLFLOW_TRACKING_URI
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            optional: false
            secretName: headcount
            secretNameParameter:
              runtimeValue:
                constant: headcount
        exec-label-1:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 2Gi
            volumeName: shared-memory
          secretAsEnv:
          - keyToEnv:
            - envVar: HEADCOUNT_MLFLOW_UI
              secretKey: HEADCOUNT_MLFLOW_UI
            - envVar: HEADCOUNT_S3_ACCESS_KEY_ID
              secretKey: HEADCOUNT_S3_ACCESS_KEY_ID
            - envVar: HEADCOUNT_S3_ENDPOINT_URL
              secretKey: HEADCOUNT_S3_ENDPOINT_URL
            - envVar: HEADCOUNT_S3_REGION
              secretKey: HEADCOUNT_S3_REGION
            - envVar: HEADCOUNT_S3_SECRET_ACCESS_KEY
              secretKey: HEADCOUNT_S3_SECRET_ACCESS_KEY
            - envVar: HEADCOUNT_STORE
              secretKey: HEADCOUNT_STORE
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_URI
              secretKey: MLFLOW_TRACKING_URI
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            optional: false
            secretName: headcount
            secretNameParameter:
              runtimeValue:
                constant: headcount
        exec-localize-1:
          secretAsEnv:
          - keyToEnv:
            - envVar: HEADCOUNT_MLFLOW_UI
              secretKey: HEADCOUNT_MLFLOW_UI
            - envVar: HEADCOUNT_S3_ACCESS_KEY_ID
              secretKey: HEADCOUNT_S3_ACCESS_KEY_ID
            - envVar: HEADCOUNT_S3_ENDPOINT_URL
              secretKey: HEADCOUNT_S3_ENDPOINT_URL
            - envVar: HEADCOUNT_S3_REGION
              secretKey: HEADCOUNT_S3_REGION
            - envVar: HEADCOUNT_S3_SECRET_ACCESS_KEY
              secretKey: HEADCOUNT_S3_SECRET_ACCESS_KEY
            - envVar: HEADCOUNT_STORE
              secretKey: HEADCOUNT_STORE
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_URI
              secretKey: MLFLOW_TRACKING_URI
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            optional: false
            secretName: headcount
            secretNameParameter:
              runtimeValue:
                constant: headcount
        exec-localize-2:
          secretAsEnv:
          - keyToEnv:
            - envVar: HEADCOUNT_MLFLOW_UI
              secretKey: HEADCOUNT_MLFLOW_UI
            - envVar: HEADCOUNT_S3_ACCESS_KEY_ID
              secretKey: HEADCOUNT_S3_ACCESS_KEY_ID
            - envVar: HEADCOUNT_S3_ENDPOINT_URL
              secretKey: HEADCOUNT_S3_ENDPOINT_URL
            - envVar: HEADCOUNT_S3_REGION
              secretKey: HEADCOUNT_S3_REGION
            - envVar: HEADCOUNT_S3_SECRET_ACCESS_KEY
              secretKey: HEADCOUNT_S3_SECRET_ACCESS_KEY
            - envVar: HEADCOUNT_STORE
              secretKey: HEADCOUNT_STORE
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_URI
              secretKey: MLFLOW_TRACKING_URI
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            optional: false
            secretName: headcount
            secretNameParameter:
              runtimeValue:
                constant: headcount
        exec-localize-3:
          secretAsEnv:
          - keyToEnv:
            - envVar: HEADCOUNT_MLFLOW_UI
              secretKey: HEADCOUNT_MLFLOW_UI
            - envVar: HEADCOUNT_S3_ACCESS_KEY_ID
              secretKey: HEADCOUNT_S3_ACCESS_KEY_ID
            - envVar: HEADCOUNT_S3_ENDPOINT_URL
              secretKey: HEADCOUNT_S3_ENDPOINT_URL
            - envVar: HEADCOUNT_S3_REGION
              secretKey: HEADCOUNT_S3_REGION
            - envVar: HEADCOUNT_S3_SECRET_ACCESS_KEY
              secretKey: HEADCOUNT_S3_SECRET_ACCESS_KEY
            - envVar: HEADCOUNT_STORE
              secretKey: HEADCOUNT_STORE
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_URI
              secretKey: MLFLOW_TRACKING_URI
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            optional: false
            secretName: headcount
            secretNameParameter:
              runtimeValue:
                constant: headcount
        exec-prepare:
          secretAsEnv:
          - keyToEnv:
            - envVar: HEADCOUNT_MLFLOW_UI
              secretKey: HEADCOUNT_MLFLOW_UI
            - envVar: HEADCOUNT_S3_ACCESS_KEY_ID
              secretKey: HEADCOUNT_S3_ACCESS_KEY_ID
            - envVar: HEADCOUNT_S3_ENDPOINT_URL
              secretKey: HEADCOUNT_S3_ENDPOINT_URL
            - envVar: HEADCOUNT_S3_REGION
              secretKey: HEADCOUNT_S3_REGION
            - envVar: HEADCOUNT_S3_SECRET_ACCESS_KEY
              secretKey: HEADCOUNT_S3_SECRET_ACCESS_KEY
            - envVar: HEADCOUNT_STORE
              secretKey: HEADCOUNT_STORE
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_URI
              secretKey: MLFLOW_TRACKING_URI
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            optional: false
            secretName: headcount
            secretNameParameter:
              runtimeValue:
                constant: headcount
        exec-register-1:
          secretAsEnv:
          - keyToEnv:
            - envVar: HEADCOUNT_MLFLOW_UI
              secretKey: HEADCOUNT_MLFLOW_UI
            - envVar: HEADCOUNT_S3_ACCESS_KEY_ID
              secretKey: HEADCOUNT_S3_ACCESS_KEY_ID
            - envVar: HEADCOUNT_S3_ENDPOINT_URL
              secretKey: HEADCOUNT_S3_ENDPOINT_URL
            - envVar: HEADCOUNT_S3_REGION
              secretKey: HEADCOUNT_S3_REGION
            - envVar: HEADCOUNT_S3_SECRET_ACCESS_KEY
              secretKey: HEADCOUNT_S3_SECRET_ACCESS_KEY
            - envVar: HEADCOUNT_STORE
              secretKey: HEADCOUNT_STORE
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_URI
              secretKey: MLFLOW_TRACKING_URI
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            optional: false
            secretName: headcount
            secretNameParameter:
              runtimeValue:
                constant: headcount
        exec-register-2:
          secretAsEnv:
          - keyToEnv:
            - envVar: HEADCOUNT_MLFLOW_UI
              secretKey: HEADCOUNT_MLFLOW_UI
            - envVar: HEADCOUNT_S3_ACCESS_KEY_ID
              secretKey: HEADCOUNT_S3_ACCESS_KEY_ID
            - envVar: HEADCOUNT_S3_ENDPOINT_URL
              secretKey: HEADCOUNT_S3_ENDPOINT_URL
            - envVar: HEADCOUNT_S3_REGION
              secretKey: HEADCOUNT_S3_REGION
            - envVar: HEADCOUNT_S3_SECRET_ACCESS_KEY
              secretKey: HEADCOUNT_S3_SECRET_ACCESS_KEY
            - envVar: HEADCOUNT_STORE
              secretKey: HEADCOUNT_STORE
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_URI
              secretKey: MLFLOW_TRACKING_URI
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            optional: false
            secretName: headcount
            secretNameParameter:
              runtimeValue:
                constant: headcount
        exec-register-3:
          secretAsEnv:
          - keyToEnv:
            - envVar: HEADCOUNT_MLFLOW_UI
              secretKey: HEADCOUNT_MLFLOW_UI
            - envVar: HEADCOUNT_S3_ACCESS_KEY_ID
              secretKey: HEADCOUNT_S3_ACCESS_KEY_ID
            - envVar: HEADCOUNT_S3_ENDPOINT_URL
              secretKey: HEADCOUNT_S3_ENDPOINT_URL
            - envVar: HEADCOUNT_S3_REGION
              secretKey: HEADCOUNT_S3_REGION
            - envVar: HEADCOUNT_S3_SECRET_ACCESS_KEY
              secretKey: HEADCOUNT_S3_SECRET_ACCESS_KEY
            - envVar: HEADCOUNT_STORE
              secretKey: HEADCOUNT_STORE
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_URI
              secretKey: MLFLOW_TRACKING_URI
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            optional: false
            secretName: headcount
            secretNameParameter:
              runtimeValue:
                constant: headcount
        exec-reprompt-2:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 2Gi
            volumeName: shared-memory
          secretAsEnv:
          - keyToEnv:
            - envVar: HEADCOUNT_MLFLOW_UI
              secretKey: HEADCOUNT_MLFLOW_UI
            - envVar: HEADCOUNT_S3_ACCESS_KEY_ID
              secretKey: HEADCOUNT_S3_ACCESS_KEY_ID
            - envVar: HEADCOUNT_S3_ENDPOINT_URL
              secretKey: HEADCOUNT_S3_ENDPOINT_URL
            - envVar: HEADCOUNT_S3_REGION
              secretKey: HEADCOUNT_S3_REGION
            - envVar: HEADCOUNT_S3_SECRET_ACCESS_KEY
              secretKey: HEADCOUNT_S3_SECRET_ACCESS_KEY
            - envVar: HEADCOUNT_STORE
              secretKey: HEADCOUNT_STORE
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_URI
              secretKey: MLFLOW_TRACKING_URI
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            optional: false
            secretName: headcount
            secretNameParameter:
              runtimeValue:
                constant: headcount
        exec-reprompt-3:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 2Gi
            volumeName: shared-memory
          secretAsEnv:
          - keyToEnv:
            - envVar: HEADCOUNT_MLFLOW_UI
              secretKey: HEADCOUNT_MLFLOW_UI
            - envVar: HEADCOUNT_S3_ACCESS_KEY_ID
              secretKey: HEADCOUNT_S3_ACCESS_KEY_ID
            - envVar: HEADCOUNT_S3_ENDPOINT_URL
              secretKey: HEADCOUNT_S3_ENDPOINT_URL
            - envVar: HEADCOUNT_S3_REGION
              secretKey: HEADCOUNT_S3_REGION
            - envVar: HEADCOUNT_S3_SECRET_ACCESS_KEY
              secretKey: HEADCOUNT_S3_SECRET_ACCESS_KEY
            - envVar: HEADCOUNT_STORE
              secretKey: HEADCOUNT_STORE
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_URI
              secretKey: MLFLOW_TRACKING_URI
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            optional: false
            secretName: headcount
            secretNameParameter:
              runtimeValue:
                constant: headcount
        exec-train-1:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 2Gi
            volumeName: shared-memory
          secretAsEnv:
          - keyToEnv:
            - envVar: HEADCOUNT_MLFLOW_UI
              secretKey: HEADCOUNT_MLFLOW_UI
            - envVar: HEADCOUNT_S3_ACCESS_KEY_ID
              secretKey: HEADCOUNT_S3_ACCESS_KEY_ID
            - envVar: HEADCOUNT_S3_ENDPOINT_URL
              secretKey: HEADCOUNT_S3_ENDPOINT_URL
            - envVar: HEADCOUNT_S3_REGION
              secretKey: HEADCOUNT_S3_REGION
            - envVar: HEADCOUNT_S3_SECRET_ACCESS_KEY
              secretKey: HEADCOUNT_S3_SECRET_ACCESS_KEY
            - envVar: HEADCOUNT_STORE
              secretKey: HEADCOUNT_STORE
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_URI
              secretKey: MLFLOW_TRACKING_URI
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            optional: false
            secretName: headcount
            secretNameParameter:
              runtimeValue:
                constant: headcount
        exec-train-2:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 2Gi
            volumeName: shared-memory
          secretAsEnv:
          - keyToEnv:
            - envVar: HEADCOUNT_MLFLOW_UI
              secretKey: HEADCOUNT_MLFLOW_UI
            - envVar: HEADCOUNT_S3_ACCESS_KEY_ID
              secretKey: HEADCOUNT_S3_ACCESS_KEY_ID
            - envVar: HEADCOUNT_S3_ENDPOINT_URL
              secretKey: HEADCOUNT_S3_ENDPOINT_URL
            - envVar: HEADCOUNT_S3_REGION
              secretKey: HEADCOUNT_S3_REGION
            - envVar: HEADCOUNT_S3_SECRET_ACCESS_KEY
              secretKey: HEADCOUNT_S3_SECRET_ACCESS_KEY
            - envVar: HEADCOUNT_STORE
              secretKey: HEADCOUNT_STORE
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_URI
              secretKey: MLFLOW_TRACKING_URI
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            optional: false
            secretName: headcount
            secretNameParameter:
              runtimeValue:
                constant: headcount
        exec-train-3:
          emptyDirMounts:
          - medium: Memory
            mountPath: /dev/shm
            sizeLimit: 2Gi
            volumeName: shared-memory
          secretAsEnv:
          - keyToEnv:
            - envVar: HEADCOUNT_MLFLOW_UI
              secretKey: HEADCOUNT_MLFLOW_UI
            - envVar: HEADCOUNT_S3_ACCESS_KEY_ID
              secretKey: HEADCOUNT_S3_ACCESS_KEY_ID
            - envVar: HEADCOUNT_S3_ENDPOINT_URL
              secretKey: HEADCOUNT_S3_ENDPOINT_URL
            - envVar: HEADCOUNT_S3_REGION
              secretKey: HEADCOUNT_S3_REGION
            - envVar: HEADCOUNT_S3_SECRET_ACCESS_KEY
              secretKey: HEADCOUNT_S3_SECRET_ACCESS_KEY
            - envVar: HEADCOUNT_STORE
              secretKey: HEADCOUNT_STORE
            - envVar: MLFLOW_TRACKING_PASSWORD
              secretKey: MLFLOW_TRACKING_PASSWORD
            - envVar: MLFLOW_TRACKING_URI
              secretKey: MLFLOW_TRACKING_URI
            - envVar: MLFLOW_TRACKING_USERNAME
              secretKey: MLFLOW_TRACKING_USERNAME
            optional: false
            secretName: headcount
            secretNameParameter:
              runtimeValue:
                constant: headcount
