SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#reference",
  deepLinking: true,
  // Or the schema's address would be sent to Swagger's own validator.
  validatorUrl: null,
});
