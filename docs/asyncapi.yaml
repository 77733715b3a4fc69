asyncapi: 3.0.0
info:
  title: Longshore over AMQP
  version: 0.1.0
  description: >-
    Ask for imports, and hear how they go. Names start with LONGSHORE_AMQP_PREFIX, here its default.
    Later releases may add fields, headers, codes and types of event to what Longshore sends.
defaultContentType: application/json

servers:
  rabbitmq: { host: "localhost:5672", protocol: amqp, protocolVersion: 0.9.1 }

channels:
  requests:
    address: longshore.requests
    messages:
      request: { $ref: "#/components/messages/request" }
    bindings:
      amqp: { is: queue, queue: { name: longshore.requests, durable: true } }
  replies:
    address: null
    description: The queue that the request's reply_to property names.
    messages:
      import: { $ref: "#/components/messages/import" }
      problem: { $ref: "#/components/messages/problem" }
  refused:
    address: longshore.requests.refused
    messages:
      refused: { $ref: "#/components/messages/refused" }
    bindings:
      amqp: { is: queue, queue: { name: longshore.requests.refused, durable: true } }
  events:
    address: import.{target}.{type}
    parameters:
      target: { description: The target's name. }
      type: { examples: [queued, progress, completed, failed, cancelled] }
    messages:
      event: { $ref: "#/components/messages/event" }
    bindings:
      amqp: { is: routingKey, exchange: { name: longshore.events, type: topic, durable: true } }

operations:
  takeRequest:
    action: receive
    description: With reply_to, each request is answered at least once, under its correlation_id.
    channel: { $ref: "#/channels/requests" }
    reply:
      channel: { $ref: "#/channels/replies" }
  keepRefused:
    action: send
    channel: { $ref: "#/channels/refused" }
  announce:
    action: send
    description: Progress is best effort. The others arrive at least once, and any may arrive out of order.
    channel: { $ref: "#/channels/events" }

components:
  messages:
    request:
      description: The message_id property is required, and is the idempotency key. Write it, correlation_id and
        reply_to in UTF-8.
      headers:
        type: object
        required: [authorization]
        properties:
          authorization: { type: string, pattern: "^Bearer " }
          traceparent: { type: string, description: A W3C trace context for the import's trace to continue. }
      payload: { $ref: "#/components/schemas/Request" }
    import:
      description: The import, once it has ended.
      contentType: application/json
      payload:
        allOf:
          - $ref: "#/components/schemas/Import"
          - properties:
              status: { enum: [completed, failed, cancelled] }
    problem:
      description: Why the request was refused.
      contentType: application/problem+json
      payload: { $ref: "#/components/schemas/Problem" }
    refused:
      description: The request's body, message_id, correlation_id and reply_to, without its token.
      headers:
        type: object
        required: [status, code, reason]
        properties:
          status: { type: integer }
          code: { type: string }
          reason: { type: string }
          cut-from: { type: integer, description: "The size of the body, if the queue had room for only its start." }
      payload: { description: "As it was sent, which may not be JSON." }
    event:
      contentType: application/cloudevents+json
      payload: { $ref: "#/components/schemas/Event" }

  schemas:
    Request:
      type: object
      additionalProperties: false
      allOf:
        - oneOf: [{ required: [target] }, { required: [table] }, { required: [schema] }]
        - oneOf: [{ required: [records] }, { required: [source] }]
      properties:
        target: { type: string }
        table: { type: string, description: For the admin alone. }
        schema: { type: string, description: "For the admin alone: the source is a set, and each file goes to the table of its name." }
        options:
          type: object
          additionalProperties:
            anyOf:
              - $ref: "#/components/schemas/Setting"
              - { type: object, additionalProperties: { $ref: "#/components/schemas/Setting" } }
        params: { type: object, additionalProperties: { $ref: "#/components/schemas/Setting" } }
        meta: { type: [object, "null"], description: Labels of your own for the import and its events. }
        records: { type: array, items: { type: object } }
        source: { type: string, maxLength: 512, description: A path under LONGSHORE_INBOX_URL/CLIENT/. }
    Setting:
      description: A null is left out, and a list is joined with commas.
      type: [string, number, boolean, array, "null"]
      items: { type: [string, number, boolean] }

    Problem:
      type: object
      required: [title, status, code, detail]
      properties:
        title: { type: string }
        status: { type: integer, minimum: 400, maximum: 599 }
        code: { type: string }
        detail: { type: string }
        options: { $ref: "#/components/schemas/Remedies" }

    Event:
      type: object
      required: [specversion, id, source, type, subject, time, datacontenttype, sequence, data]
      properties:
        specversion: { const: "1.0" }
        id: { type: string, description: The same each time that an event is repeated. }
        source: { const: /longshore }
        type: { type: string, pattern: '^longshore\.import\.[a-z_]+$' }
        subject: { type: string, format: uuid }
        time: { type: string, format: date-time }
        datacontenttype: { const: application/json }
        sequence: { type: string, pattern: "^[0-9]{20}$", description: Rises within an import. }
        data: { $ref: "#/components/schemas/Import" }

    Import:
      type: object
      required:
        [id, kind, target, target_version, client, filename, status, progress, waiting, counts, tables, lookups, options,
         params, warnings, error, timings_ms, events_url, retry_of, removal_of, undo_of, undoable, created_at,
         updated_at, finished_at]
      properties:
        id: { type: string, format: uuid }
        kind: { enum: [import, dry_run, removal, undo] }
        target: { type: string }
        target_version: { type: [integer, "null"] }
        client: { type: string }
        filename: { type: [string, "null"] }
        status: { enum: [queued, staging, committing, finishing, completed, failed, cancelled] }
        progress: { $ref: "#/components/schemas/Progress" }
        waiting:
          type: [object, "null"]
          required: [reason, message]
          properties:
            reason: { type: string }
            message: { type: string }
        cancel_requested: { type: boolean }
        single_transaction: { type: boolean }
        set: { type: boolean }
        counts: { $ref: "#/components/schemas/Counts" }
        files:
          type: array
          items:
            type: object
            required: [name, target, progress, counts]
            properties:
              name: { type: string }
              target: { type: string }
              progress: { $ref: "#/components/schemas/Progress" }
              counts: { $ref: "#/components/schemas/Counts" }
        tables:
          type: object
          additionalProperties:
            type: object
            required: [inserted, updated, deleted]
            properties: { inserted: { type: integer }, updated: { type: integer }, deleted: { type: integer } }
        lookups:
          type: object
          additionalProperties:
            type: object
            required: [matched, created, missing]
            properties: { matched: { type: integer }, created: { type: integer }, missing: { type: integer } }
        options: { type: object }
        params: { type: object, additionalProperties: { type: string } }
        meta: { type: object, additionalProperties: { type: string } }
        dropped_fields: { type: array, items: { type: string } }
        warnings: { type: array, items: { $ref: "#/components/schemas/Notice" } }
        error: { oneOf: [{ type: "null" }, { $ref: "#/components/schemas/Notice" }] }
        timings_ms: { type: object, additionalProperties: { type: integer } }
        events_url: { type: string }
        retry_of: { type: [string, "null"], format: uuid }
        removal_of: { type: [string, "null"], format: uuid }
        undo_of: { type: [string, "null"], format: uuid }
        repair_of: { type: [string, "null"], format: uuid }
        undoable: { type: boolean }
        created_at: { type: string, format: date-time }
        updated_at: { type: string, format: date-time }
        finished_at: { type: [string, "null"], format: date-time }
    Progress:
      type: object
      required: [total, staged, committed]
      properties:
        total: { type: [integer, "null"] }
        staged: { type: integer }
        committed: { type: integer }
    Counts:
      type: object
      required: [records, inserted, updated, unchanged, skipped, superseded, rejected, unapplied]
      properties:
        records: { type: integer }
        inserted: { type: integer }
        updated: { type: integer }
        unchanged: { type: integer }
        skipped: { type: integer }
        superseded: { type: integer }
        rejected: { type: integer }
        unapplied: { type: integer }
    Notice:
      type: object
      required: [code, message]
      properties:
        code: { type: string }
        message: { type: string }
        options: { $ref: "#/components/schemas/Remedies" }
    Remedies:
      description: The options that the message names as remedies, with values to suggest.
      type: array
      minItems: 1
      items:
        type: object
        required: [name, values]
        properties:
          name: { type: string }
          values: { type: array, items: { type: string } }
