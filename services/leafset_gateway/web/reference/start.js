// Swagger UI fills a form's fields with their examples, or with made-up values, and sends them.
// Here they start with their defaults or blank, and an example moves to the description.
function blankOptionalFields(form) {
  for (const [name, field] of Object.entries(form.properties ?? {})) {
    if (form.required?.includes(name) || field.default != null) continue;
    const variant = { ...field, ...field.anyOf?.[0] };
    if (variant.format === "binary" || variant.type === "array") continue;
    const example = variant.examples?.[0] ? ` Example: \`${variant.examples[0]}\`` : "";
    const description = (variant.description ?? "") + example;
    form.properties[name] = { type: "string", default: "", description };
  }
}

const spec = await (await fetch("openapi.json")).json();
for (const operation of Object.values(spec.paths).flatMap(Object.values)) {
  const form = operation.requestBody?.content["multipart/form-data"]?.schema;
  if (form) blankOptionalFields(form);
  for (const parameter of operation.parameters ?? []) {
    if (parameter.required) parameter.example ??= parameter.schema.examples?.[0];
  }
}
// With a validator, the schema's address would be sent to Swagger's own site.
SwaggerUIBundle({ spec, dom_id: "#reference", deepLinking: true, validatorUrl: null });
