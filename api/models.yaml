# Face models: their settings, subjects and images.
paths:
  /v1/models:
    get:
      operationId: listModels
      summary: List the models that this key may use
      tags: [models]
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: One page, in order of name.
          content:
            application/json:
              schema:
                type: object
                required: [models, next]
                properties:
                  models: {type: array, items: {$ref: "#/components/schemas/Model"}}
                  next: {$ref: "#/components/schemas/Next"}
  /v1/models/{model}:
    parameters:
      - $ref: "#/components/parameters/modelName"
    put:
      operationId: putModel
      summary: Make a model, or change the settings that the body names
      description: The images are kept. `input` can change only while there are none.
      tags: [models]
      x-scope: admin
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/ModelSettings"}}
      responses:
        "200": {$ref: "#/components/responses/Model"}
        "201": {$ref: "#/components/responses/Model"}
    get:
      operationId: getModel
      summary: A model's settings and size
      tags: [models]
      x-scope: read
      responses:
        "200": {$ref: "#/components/responses/Model"}
    delete:
      operationId: deleteModel
      summary: Erase a model and its faces
      tags: [models]
      x-scope: admin
      responses:
        "204": {description: It is gone.}
  /v1/models/{model}/train:
    parameters:
      - $ref: "#/components/parameters/modelName"
    post:
      operationId: trainModel
      summary: Train now, and wait until the new version serves
      description: Optional, since a model trains by itself. Identification goes on meanwhile.
      tags: [models]
      x-scope: enrol
      parameters:
        - $ref: "#/components/parameters/device"
      responses:
        "200":
          description: The version that serves.
          content:
            application/json:
              schema:
                type: object
                required: [version, subjects, images, components]
                properties:
                  version: {type: integer}
                  subjects: {type: integer}
                  images: {type: integer}
                  components: {type: integer, description: "As many as were asked for, or as the gallery gives."}
  /v1/models/{model}/subjects:
    parameters:
      - $ref: "#/components/parameters/modelName"
    get:
      operationId: listSubjects
      summary: List a model's subjects
      tags: [models]
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: One page, in order of the names' bytes.
          content:
            application/json:
              schema:
                type: object
                required: [subjects, next]
                properties:
                  subjects:
                    type: array
                    items:
                      type: object
                      required: [subject, images]
                      properties: {subject: {type: string}, images: {type: integer}}
                  next: {$ref: "#/components/schemas/Next"}
  /v1/models/{model}/subjects/{subject}:
    parameters:
      - $ref: "#/components/parameters/modelName"
      - $ref: "#/components/parameters/subjectName"
    get:
      operationId: getSubject
      summary: A subject and their images
      tags: [models]
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200": {$ref: "#/components/responses/Subject"}
    delete:
      operationId: deleteSubject
      summary: Erase a subject, their images and all that is derived from them
      tags: [models]
      x-scope: admin
      responses:
        "204": {description: They are gone.}
  /v1/models/{model}/subjects/{subject}/images:
    parameters:
      - $ref: "#/components/parameters/modelName"
      - $ref: "#/components/parameters/subjectName"
    post:
      operationId: enrolImages
      summary: Enrol one or more images of a subject
      description: >
        Each photo must show one face. The good images are stored in one step; if there is none, the reply is the
        first one's refusal. Sending the same bytes again returns the same id.
      tags: [models]
      x-scope: enrol
      x-images: true
      parameters:
        - name: faces
          in: query
          description: With 1, the largest face is taken from a photo that has several.
          schema: {type: integer, minimum: 1, maximum: 1}
        - $ref: "#/components/parameters/faceMinScore"
        - $ref: "#/components/parameters/faceMaxSide"
      requestBody: {$ref: "#/components/requestBodies/Image"}
      responses:
        "201":
          description: At least one image is stored.
          content:
            application/json:
              schema:
                type: object
                required: [images]
                properties:
                  images: {$ref: "#/components/schemas/Enrolments"}
    get:
      operationId: listImages
      summary: List a subject's images
      tags: [models]
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200": {$ref: "#/components/responses/Subject"}
  /v1/models/{model}/subjects/{subject}/images/{image}:
    parameters:
      - $ref: "#/components/parameters/modelName"
      - $ref: "#/components/parameters/subjectName"
      - {name: image, in: path, required: true, schema: {$ref: "#/components/schemas/ImageId"}}
    get:
      operationId: getImage
      summary: The face as it is stored
      description: JPEG from a photo, PNG from a crop. The file that was sent is not kept.
      tags: [models]
      x-scope: read
      responses:
        "200": {$ref: "#/components/responses/Image"}
    delete:
      operationId: deleteImage
      summary: Erase an image, and its subject if it was their last
      tags: [models]
      x-scope: admin
      responses:
        "204": {description: It is gone.}
components:
  parameters:
    modelName: {name: model, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
    subjectName:
      name: subject
      in: path
      required: true
      description: Any text of up to 512 bytes of UTF-8, percent-encoded.
      schema: {type: string, minLength: 1}
  responses:
    Model:
      description: The model.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Model"}}
    Subject:
      description: One page of the subject's images, in order of id.
      content:
        application/json:
          schema:
            type: object
            required: [subject, images, next]
            properties:
              subject: {type: string}
              images:
                type: array
                items: {type: object, required: [id], properties: {id: {$ref: "#/components/schemas/ImageId"}}}
              next: {$ref: "#/components/schemas/Next"}
  schemas:
    ImageId: {type: string, format: uuid}
    ModelSettings:
      type: object
      additionalProperties: false
      properties:
        input:
          type: string
          enum: [photo, crop]
          description: "`photo`, the default, finds and aligns faces. With `crop` the image is the face."
        method:
          type: string
          description: The default, and the most accurate, is `shrinkage-lda`.
          enum: [shrinkage-lda, eigenfaces, fisherfaces, laplacianfaces, kernel-eigenfaces, kernel-fisherfaces,
                 kernel-laplacianfaces]
        features:
          type: string
          enum: [gabor, pixels]
          description: The default is `gabor` for `shrinkage-lda`, and `pixels` for the textbook methods.
        width: {type: integer, minimum: 8, maximum: 256, description: Of `pixels` features. The default is 64.}
        height: {type: integer, minimum: 8, maximum: 256, description: Of `pixels` features. The default is 64.}
        components:
          type: number
          exclusiveMinimum: 0
          maximum: 8192
          description: The most to keep (the default is 512), or below 1 a share of the variance.
        threshold:
          type: number
          minimum: 0
          maximum: 1
          description: The least similarity at which a face is named. The default is 0.6.
        detector:
          type: [string, "null"]
          pattern: "^[0-9a-f]{64}$"
          description: The SHA-256 of the weights that align its photos. Null takes the server's.
    Model:
      type: object
      required: [name, settings, subjects, images, revision, created, updated]
      properties:
        name: {type: string}
        settings: {$ref: "#/components/schemas/ModelSettings"}
        subjects: {type: integer}
        images: {type: integer}
        revision: {type: integer, description: Rises with every change.}
        version:
          type: integer
          description: The revision that this server last trained on. Absent while the model is not in its memory.
        components: {type: integer, description: Of that version.}
        device_bytes: {type: integer, description: The memory that the version holds.}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
    Enrolments:
      type: array
      description: A result for each image, in the order sent.
      items:
        type: object
        required: [id]
        properties:
          id: {type: [string, "null"], description: Null if it was refused.}
          filename: {type: string}
          error:
            type: object
            required: [status, code, detail]
            properties: {status: {type: integer}, code: {type: string}, detail: {type: string}}
    Problem:
      properties:
        images: {$ref: "#/components/schemas/Enrolments"}
