/** An error that the API, or one of its jobs, reported. */
export class ApiError extends Error {
  constructor({ detail, code, errors = [] }) {
    super(detail);
    this.code = code;
    this.errors = errors;
  }
}
