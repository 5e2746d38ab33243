import { keepPreviousData, QueryClient, queryOptions } from "@tanstack/react-query";

export interface Order {
  id: string;
  customer: string;
  cents: number;
  status: "paid" | "disputed" | "refunded";
}

export const reasons = ["Damaged", "Never arrived", "Ordered by mistake"];

export const queries = new QueryClient({ defaultOptions: { queries: { retry: false } } });

async function call<T>(path: string, init?: RequestInit): Promise<T> {
  const response = await fetch(`/api/${path}`, init);
  const body = await response.json();
  if (!response.ok) throw new Error(body);
  return body;
}

export const ordersQuery = (search: string, page: number) =>
  queryOptions({
    queryKey: ["orders", search, page],
    queryFn: () =>
      call<{ orders: Order[]; total: number; more: boolean }>(
        `orders?${new URLSearchParams({ search, page: `${page}` })}`,
      ),
    placeholderData: keepPreviousData,
  });

export const orderQuery = (id: string) =>
  queryOptions({ queryKey: ["order", id], queryFn: () => call<Order>(`orders/${encodeURIComponent(id)}`) });

export function refund(id: string, reason: string): Promise<Order> {
  return call(`orders/${encodeURIComponent(id)}/refund`, { method: "POST", body: new URLSearchParams({ reason }) });
}

export function amountOf({ cents }: Order): string {
  return (cents / 100).toLocaleString("en-US", { style: "currency", currency: "USD" });
}
